# Two PyTorch functions as the arms. It runs as written with any Python that has PyTorch.
lane: gather all tokens at once
profile: quick # `lab` is the full protocol

kernel:
  backend: torch
  torch:
    device: cpu # or xpu, or cuda
    # python: ~/venvs/vllm/bin/python # else $LANEGATE_PYTHON, else python3
  control: gather.py:control # returns its output
  candidate: gather.py:batched # writes `out` in place
  # An op of a compiled extension, such as vLLM's:
  # candidate: build/_moe_C.abi3.so:_moe_C.moe_gather(out, rows, weights, route_map, 256)
  nan: class # PyTorch's own conversions do not agree on a NaN's bits
  corpus: { hidden: 512 }
  timing: { calls: 8, cycles: 4, mode: eager }

counters: # does it launch what it should?
