# One problem, and a kernel for it in each language. It runs as written with a C compiler and PyTorch on a CPU.
lane: RMS norm in one pass of C
profile: quick # `lab` is the full protocol

kernel:
  problem: problem.py
  candidate: rms.c:rms_norm(out, x, weight, rows, n, eps)
  # candidate: rms.cpp:llm::rms_norm<float>
  # candidate: rms.cu:rms_norm<<<rows, 256>>>(out, x, weight, n, eps)
  # candidate: rms.cl:rms_norm<<<rows, 64>>>(out, x, weight, local(64 * 4), n, eps)
  # candidate: rms_sycl.cpp:rms_norm(out, x, weight, rows, n, eps)
