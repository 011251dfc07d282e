# The real thing: a change to vLLM's MoE gather, on four Intel Arc Pro B70s that serve Laguna.
# It passes `lanegate validate`, but has never run: Lanegate has not been tried on an Arc card. The paths are examples.
lane: standalone exact M8 MoeGather sharded occupancy
model: poolside/Laguna-S-2.1-INT4
quantization: INT4
profile: lab # 65 idle seconds, 64 cycles an arm, 512 tokens an answer
devices: [0, 1, 2, 3] # each card must pass on its own
replacement: forbid # one packet for this candidate, ever

baseline: # the record to beat; `lanegate record standing` prints this block
  record_id: cmrx6p5dv001bo4017hb7sixz
  tokens_per_second: 33.89498511171744
  formula: 100-events # it counted 100 tokens over 99 intervals, so it is compared as 33.556

sources: # the packet binds each tree's commit, and any uncommitted change
  vllm: ~/src/vllm
  xpu_kernels: ~/src/vllm-xpu-kernels

checks: # your own tests; `prepare` runs them
  unit: { run: pytest -q tests/test_moe_gather.py, cwd: ~/src/vllm-xpu-kernels }

preflight:
  observer: xpu-smi

kernel:
  backend: torch
  torch: { python: ~/venvs/vllm/bin/python, device: xpu }
  # Two builds of one op. Each arm has a process of its own, so they do not collide.
  control: ~/builds/main/_moe_C.abi3.so:_moe_C.moe_gather(out, rows, weights, route_map, 256)
  candidate:
    kernel: ~/builds/sharded/_moe_C.abi3.so:_moe_C.moe_gather(out, rows, weights, route_map, 256)
    route_maps: canonical # all that it takes; the record says so
  arithmetic: fused # vLLM's gather adds each product with one rounding
  corpus: { tokens: 8, topk: 10, hidden: 3072 }

counters: # through unitrace
  expect:
    control: { launches: 1, geometry: { groups: 8, items: 256 } }
    candidate: { launches: 1, geometry: { groups: 48, items: 64 } }

endpoint:
  control:
    command:
      [
        ~/venvs/vllm/bin/vllm, serve, /models/Laguna-S-2.1-INT4, --port, "{port}", --tensor-parallel-size, 4,
        --enable-prompt-tokens-details,
      ]
    libraries: [~/builds/main/_moe_C.abi3.so]
  candidate:
    command:
      [
        ~/venvs/vllm-sharded/bin/vllm, serve, /models/Laguna-S-2.1-INT4, --port, "{port}", --tensor-parallel-size, 4,
        --enable-prompt-tokens-details,
      ]
    libraries: [~/builds/sharded/_moe_C.abi3.so] # each leg proves that the patched code was loaded
