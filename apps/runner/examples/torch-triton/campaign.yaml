# A Triton kernel against the same arithmetic in eager PyTorch. It needs a GPU.
lane: Triton gather
profile: quick # `lab` is the full protocol

kernel:
  backend: torch
  control: control
  candidate:
    kernel: triton_gather.py:gather
    defines: { BLOCK: 256 } # passed as keyword arguments
  tune: { BLOCK: [128, 256, 512, 1024] } # for `lanegate kernel tune`
  nan: class
  timeout: 2min
