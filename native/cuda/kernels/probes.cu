// Kernels that measure the device. An item copies 16 bytes, or reads 64: the fastest of the forms tried.

extern "C" __global__ void probe_empty() {}

extern "C" __global__ void probe_multiply_add(float* values) {
  values[0] = __fadd_rn(__fmul_rn(values[0], values[1]), values[2]);
}

extern "C" __global__ void probe_copy(uint4* __restrict__ to, const uint4* __restrict__ from) {
  size_t at = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  to[at] = from[at];
}

extern "C" __global__ void probe_read(unsigned* sink, const uint4* __restrict__ from) {
  size_t at = size_t(blockIdx.x) * blockDim.x * 4 + threadIdx.x;
  unsigned seen = 0;
  for (int i = 0; i < 4; i++) {
    uint4 value = from[at + i * blockDim.x];
    seen |= value.x | value.y | value.z | value.w;
  }
  if (seen == 1) *sink = seen;
}
