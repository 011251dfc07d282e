// lanegate kernel bench --problem problem.py --kernel 'rms.cu:rms_norm<<<rows, 256>>>(out, x, weight, n, eps)'
#include <cuda_bf16.h>
#include <stdint.h>

__device__ float warp_sum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xFFFFFFFF, value, step);
  return value;
}

// One block for each row.
__global__ void rms_norm(__nv_bfloat16* out, const __nv_bfloat16* x, const __nv_bfloat16* weight, int64_t n, float eps) {
  __shared__ float sums[32];
  out += blockIdx.x * n;
  x += blockIdx.x * n;
  float sum = 0;
  for (int64_t at = threadIdx.x; at < n; at += blockDim.x) sum += float(x[at]) * float(x[at]);
  sum = warp_sum(sum);
  int lane = threadIdx.x % 32;
  if (lane == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  float scale = rsqrtf(warp_sum(lane < blockDim.x / 32 ? sums[lane] : 0) / n + eps);
  for (int64_t at = threadIdx.x; at < n; at += blockDim.x) out[at] = float(x[at]) * scale * float(weight[at]);
}
