# Installs the outside programs that the full suite uses, and puts them in reach. Source it: `. .ci/programs.sh`.
# Everything but Chromium goes under one cache folder; nothing is installed twice.
programs="${XDG_CACHE_HOME:-$HOME/.cache}/lanegate-ci"

conda_env() {
  local prefix="$programs/$1"
  shift
  [ "$(cat "$prefix/.specs" 2>/dev/null)" = "$*" ] && return
  command -v micromamba >/dev/null || { echo "micromamba is needed to install: $*" >&2; return 1; }
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" && echo "$*" >"$prefix/.specs"
}

conda_env llama 'llama.cpp=9222=cpu*' || return
conda_env opencl pocl-cpu=7.1 ocl-icd || return
conda_env torch python=3.12 pytorch-cpu numpy safetensors ruff mypy || return
conda_env nvrtc cuda-nvrtc=13.0 cuda-cudart-dev=13.0 || return
conda_env ollama 'ollama=0.24.0=cpu*' || return
command -v chromium >/dev/null || { apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } || return
[ -x /usr/sbin/slurmctld ] ||
  { apt-get update -qq && apt-get install -y -qq --no-install-recommends slurmctld slurmd slurm-client munge >/dev/null; } || return

mkdir -p "$programs/bin"
ln -sf "$programs/llama/bin/llama-server" "$programs/torch/bin/ruff" "$programs/torch/bin/mypy" "$programs/bin/"
ln -sf "$programs/llama/bin/llama-"{quantize,perplexity} "$programs/ollama/bin/ollama" "$programs/bin/"
export PATH="$programs/bin:$PATH"
export LANEGATE_TEST_MODELS="$programs/smollm2"
if [ ! -f "$LANEGATE_TEST_MODELS/q4_0.gguf" ]; then
  conda_env gguf python=3.12 gguf sentencepiece huggingface_hub safetensors || return
  "$programs/gguf/bin/python" "$(dirname "${BASH_SOURCE[0]}")/../tools/test-model/smollm2.py" "$LANEGATE_TEST_MODELS" || return
fi
export LANEGATE_PYTHON="$programs/torch/bin/python"
export LANEGATE_OPENCL_LIBRARY="$programs/opencl/lib/libOpenCL.so.1"
export OCL_ICD_VENDORS="$programs/opencl/etc/OpenCL/vendors"
export LANEGATE_NVRTC_LIBRARY="$programs/nvrtc/lib/libnvrtc.so.13"
