# Every stage in one campaign. Each runs only if the one before it passed.
# The kernel and the server change are separate examples: this llama-server does not run that kernel.
# The two models beside this file have random weights and give the same tokens; control.gguf computes layers that add
# nothing. Such a result can be submitted only to this machine.
lane: sharded gather, and a server without idle layers
profile: quick # lab for a result that you mean to publish
model: lanegate/demo-random-weights
quantization: F32

kernel: # is the kernel exact, and faster?
  backend: cpu
  threads: 1 # on the CPU only; with every core in use, any other process decides a block
  control: control
  candidate: sharded
  corpus: { hidden: 1024 }

counters: # does it launch what it should?

endpoint: # A-B-B-A: are the tokens the same, and faster?
  control:
    command: [llama-server, --model, control.gguf, --port, "{port}", --ctx-size, 2048, --threads, 1, --metrics]
  candidate:
    command: [llama-server, --model, candidate.gguf, --port, "{port}", --ctx-size, 2048, --threads, 1, --metrics]

kv: # Does the candidate server bring an evicted prompt back from host memory?
  server:
    command:
      [
        llama-server, --model, candidate.gguf, --port, "{port}", --threads, 1, --metrics,
        --ctx-size, 4096, --parallel, 1, --cache-ram, 256, -lv, 4,
      ]
  answers: control # random weights cannot answer a question, so compare with a control that was never evicted
