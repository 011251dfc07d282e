#pragma once
#include <immintrin.h>

#include "control-portable.h"

namespace lanegate::cpu::avx2 {

#define TARGET __attribute__((target("avx2,f16c,fma")))
using Floats = float __attribute__((vector_size(32)));
using Words = uint32_t __attribute__((vector_size(32)));
struct Pair {
  Floats first, second;
};

TARGET inline Pair widen(Fp16, Words words) {
  return {_mm256_cvtph_ps(_mm256_castsi256_si128((__m256i)words)),
          _mm256_cvtph_ps(_mm256_extracti128_si256((__m256i)words, 1))};
}

TARGET inline __m128i to_halves(Floats values) {
  Floats one_nan = _mm256_blendv_ps(values, _mm256_set1_ps(__builtin_nanf("")), (Floats)(values != values));
  return _mm256_cvtps_ph(one_nan, _MM_FROUND_TO_NEAREST_INT);
}

TARGET inline Words narrow(Fp16, Pair pair) {
  return (Words)_mm256_set_m128i(to_halves(pair.second), to_halves(pair.first));
}

TARGET inline Floats fuse(Floats values, float weight, Floats sums) {
  return _mm256_fmadd_ps(values, _mm256_set1_ps(weight), sums);
}

#include "gather-simd.inc"

}  // namespace lanegate::cpu::avx2
