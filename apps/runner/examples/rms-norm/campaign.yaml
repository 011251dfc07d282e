# Any operation, given by its tensors. The control is the reference. It runs as written with PyTorch on a CPU.
lane: RMS norm of all heads at once
profile: quick # `lab` is the full protocol

kernel:
  backend: torch
  torch: { device: cpu } # or xpu, or cuda
  control: rms_norm.py:per_head
  candidate: rms_norm.py:all_heads
  tensors:
    inputs:
      x: { shape: [8, 8, 128], dtype: bfloat16 } # seeded, edge-heavy values
      weight: { shape: [128], dtype: bfloat16, finite: true }
      # Or captured from a model:
      # weight: { file: model.safetensors, key: model.layers.0.self_attn.q_norm.weight }
    outputs:
      out: { like: x }
    # tolerance_ulp: 1 # allowed, and the record then does not say "exact"
  nan: class
  timing: { calls: 16 }
