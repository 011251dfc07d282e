# One op from two builds of llama.cpp. Put them, or links to them, beside this file as `before` and `after`.
lane: Faster Q4_K matrix-vector product
profile: quick # `lab` is the full protocol

kernel:
  problem: ggml:MUL_MAT # or MUL_MAT_ID, RMS_NORM, FLASH_ATTN_EXT
  sizes: { type: q4_K, m: 4096, k: 4096, n: 1 } # a list, such as n: [1, 8], gives a case for each
  control: before # a checkout, a build folder, an install prefix or a library
  candidate: after # `after:vulkan` names a backend; by default it is the first that sees a GPU, or the CPU
