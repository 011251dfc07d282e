// 128-bit vectors in the compiler's own notation: SSE2 on x86-64, NEON on Arm.
#pragma once
#include <array>

#include "control-portable.h"

namespace lanegate::cpu::portable {

#define TARGET
using Floats = float __attribute__((vector_size(16)));
using Words = uint32_t __attribute__((vector_size(16)));
struct Pair {
  Floats first, second;
};

inline Pair widen(Fp16, Words words) {
  auto halves = bits_as<std::array<uint16_t, 8>>(words);
  std::array<float, 8> values;
#pragma omp simd
  for (int i = 0; i < 8; i++) values[i] = Fp16::widen(halves[i]);
  return bits_as<Pair>(values);
}

inline Words narrow(Fp16, Pair pair) {
  auto values = bits_as<std::array<float, 8>>(pair);
  std::array<uint16_t, 8> halves;
#pragma omp simd
  for (int i = 0; i < 8; i++) halves[i] = Fp16::narrow(values[i]);
  return bits_as<Words>(halves);
}

inline Floats fuse(Floats values, float weight, Floats sums) {
  for (int i = 0; i < 4; i++) sums[i] = __builtin_fmaf(values[i], weight, sums[i]);
  return sums;
}

#include "gather-simd.inc"

}  // namespace lanegate::cpu::portable
