# Is the candidate server exact, and faster than the control? If so, `lanegate record build` makes its submission.
# `lanegate init` and `demo` write two models with random weights beside this file. They give the same tokens, and
# control.gguf computes layers that add nothing. Such a result can be submitted only to this machine.
lane: drop the layers that add nothing
profile: quick # `lab` takes 512 tokens an answer, and idles for 60 s between legs
model: lanegate/demo-random-weights # your model's Hugging Face id
quantization: F32
devices: cpu # the cards that the server uses, such as [0, 1, 2, 3]; they must be idle between legs

# The record to beat. `lanegate record standing` prints this block from the leaderboard.
# baseline:
#   record_id: cmrx6p5dv001bo4017hb7sixz
#   tokens_per_second: 33.89498511171744
#   formula: 100-events # or 99-intervals, or official

endpoint:
  control:
    command: [llama-server, --model, control.gguf, --port, "{port}", --ctx-size, 2048, --threads, 1, --metrics]
  candidate:
    command: [llama-server, --model, candidate.gguf, --port, "{port}", --ctx-size, 2048, --threads, 1, --metrics]
    # For a patched build, say where it is, and each leg proves that it was loaded:
    # env: { LD_LIBRARY_PATH: build/bin }
    # libraries: [build/bin/libggml-sycl.so]
  # suite: prompts.yaml # your own prompts, in place of Lanegate's 13
  # teacher: teacher/bench.json # an `endpoint bench` result whose tokens every leg must match
