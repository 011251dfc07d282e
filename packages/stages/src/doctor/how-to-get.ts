export const HOW_TO_GET = {
  llamaServer: "Get it from conda-forge (`conda install -c conda-forge llama.cpp`), Homebrew or llama.cpp's releases.",
  vllm: "Any OpenAI-style server will do. For this one: `pip install vllm`.",
  xpuSmi: "Only Intel cards need it. It is part of Intel's XPU Manager (the package xpu-smi in Intel's repository).",
  nvidiaSmi: "Only NVIDIA cards need it. It comes with the driver.",
  amdSmi: "Only AMD cards need it. It comes with ROCm.",
  torch: "Install PyTorch (`pip install torch`), or name another interpreter in LANEGATE_PYTHON.",
  ncu: "Only hardware counters on NVIDIA need it. It comes with the CUDA toolkit, as Nsight Compute.",
  unitrace: "Only hardware counters on Intel need it. Build it from intel/pti-gpu.",
};
