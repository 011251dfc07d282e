# A Triton GEMV against cuBLAS, or against oneDNN on an Arc. It needs PyTorch, and runs as written on a CPU too.
# While you edit the kernel:  lanegate kernel bench campaign.yaml --watch
lane: BF16 GEMV in Triton
profile: quick # `lab` is the full protocol

kernel:
  problem: gemv.py
  control: kernel.py:incumbent # leave it out, and the problem's reference is the control
  candidate:
    kernel: kernel.py:gemv
    defines: { BLOCK: 4096, WARPS: 8 } # passed as keyword arguments
  tune: { BLOCK: [1024, 2048, 4096], WARPS: [2, 4, 8] } # for `lanegate kernel tune campaign.yaml`
  # sizes: { k: 8192 } # overrides a size in every case
  # accuracy: exact # or allclose; rounding by default
  # torch: { python: ~/venvs/vllm/bin/python, device: xpu }
