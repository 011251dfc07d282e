# Is gather.c bit-exact, and faster than the incumbent? First try `lanegate kernel check`, `bench` and `tune` on this file.
lane: my MoE gather
profile: quick # lab for a result that you mean to publish

kernel:
  control: control # the incumbent; this can be a file too
  candidate:
    kernel: gather.c
    defines: { TILE: 64 }
    flags: [-march=native]
  # On a GPU, with gather.cu or gather.cl:
  # candidate:
  #   kernel: gather.cu
  #   defines: { BLOCK: 128 }
  #   launch: { grid: [tokens, ceil(hidden / BLOCK)], block: BLOCK }
  threads: 1 # gather.c uses one, so the control does too
  corpus: { tokens: 8, topk: 10, hidden: 1024 } # your model's shape
  min_saving: 2% # or a time a cycle, such as 0.08ms
  tune: { TILE: [16, 32, 64, 128] } # for `lanegate kernel tune`
