// The MoE gather with one thread for each output. Launch: grid [tokens, ceil(hidden / BLOCK)], block BLOCK.
#include <stdint.h>

// To nearest, ties to even. Every NaN becomes 7FFF, as with __float2bfloat16_rn and the control.
__device__ uint16_t narrow(float value) {
  uint32_t bits = __float_as_uint(value);
  return value != value ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

extern "C" __global__ void moe_gather(uint16_t *out, const uint16_t *rows, const float *weights,
                                      const int32_t *route_map, int32_t tokens, int32_t topk, int32_t hidden) {
  int token = blockIdx.x;
  for (int column = blockIdx.y * blockDim.x + threadIdx.x; column < hidden; column += gridDim.y * blockDim.x) {
    float sum = 0.0f;
#pragma unroll 10
    for (int slot = token * topk; slot < (token + 1) * topk; slot++) {
      int row = route_map[slot];
      float value = __uint_as_float((uint32_t)rows[(size_t)max(row, 0) * hidden + column] << 16);
      sum = row < 0 ? sum : sum + weights[slot] * value;
    }
    out[(size_t)token * hidden + column] = narrow(sum);
  }
}
