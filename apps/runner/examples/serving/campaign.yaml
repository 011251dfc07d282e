# Does llama-server bring an evicted prompt back from host memory?
# `lanegate demo serving` writes demo.gguf, a model with random weights, beside this file.
lane: host prompt cache of llama-server
profile: quick
devices: cpu

kv:
  server:
    # Or, for a server that is already up, `url: http://127.0.0.1:8080`, and `server_log:` beside `server`.
    command:
      [
        llama-server, --model, demo.gguf, --port, "{port}", --threads, 1, --metrics,
        --ctx-size, 8192, --parallel, 1,
        -lv, 4, # newer builds log a restore only at this level
        --cache-ram, 256, # with 0 the campaign fails, and says why
      ]
  # Random weights cannot answer a question, so compare with a control that was never evicted.
  # With a real model leave this out: each answer must then repeat its own nonce.
  answers: control
  # Sizes come from the server's pool and tokenizer. These keys change them:
  # warm_tokens: 4000
  # pressure_ratio: 1.1
  # branches: 4
