// lanegate kernel bench --problem problem.py --kernel 'rms.c:rms_norm(out, x, weight, rows, n, eps)'
#include <math.h>

#include "bf16.h"

// Sums that do not wait for each other, which the compiler turns into vectors.
#ifndef LANES
#define LANES 16
#endif

void rms_norm(uint16_t *restrict out, const uint16_t *x, const uint16_t *weight, int64_t rows, int64_t n, double eps) {
  for (int64_t row = 0; row < rows; row++, out += n, x += n) {
    float sums[LANES] = {0}, total = 0;
    int64_t at = 0;
    for (; at + LANES <= n; at += LANES) {
      for (int lane = 0; lane < LANES; lane++) sums[lane] += widen(x[at + lane]) * widen(x[at + lane]);
    }
    for (; at < n; at++) total += widen(x[at]) * widen(x[at]);
    for (int lane = 0; lane < LANES; lane++) total += sums[lane];
    float scale = 1 / sqrt(total / n + eps);
    for (at = 0; at < n; at++) out[at] = narrow(widen(x[at]) * scale * widen(weight[at]));
  }
}
