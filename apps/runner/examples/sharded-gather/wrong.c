// A gather with one subtle fault: it keeps its running sum in BF16, where it must be FP32.
// `lanegate demo` shows it being caught. So does: lanegate kernel check --kernel wrong.c
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static float widen(uint16_t half) {
  uint32_t bits = (uint32_t)half << 16;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static uint16_t narrow(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return value != value ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

void moe_gather(uint16_t *out, const uint16_t *rows, const float *weights, const int32_t *route_map, int32_t tokens,
                int32_t topk, int32_t hidden) {
  for (int token = 0; token < tokens; token++) {
    for (int column = 0; column < hidden; column++) {
      uint16_t sum = 0;
      for (int slot = token * topk; slot < (token + 1) * topk; slot++) {
        if (route_map[slot] < 0) continue;
        sum = narrow(widen(sum) + weights[slot] * widen(rows[(size_t)route_map[slot] * hidden + column]));
      }
      out[(size_t)token * hidden + column] = sum;
    }
  }
}
