#pragma once
#include <immintrin.h>

#include "control-portable.h"

namespace lanegate::cpu::avx512 {

#define TARGET __attribute__((target("avx512f,avx512dq,fma")))
using Floats = float __attribute__((vector_size(64)));
using Words = uint32_t __attribute__((vector_size(64)));
struct Pair {
  Floats first, second;
};

TARGET inline Pair widen(Fp16, Words words) {
  return {_mm512_cvtph_ps(_mm512_castsi512_si256((__m512i)words)),
          _mm512_cvtph_ps(_mm512_extracti64x4_epi64((__m512i)words, 1))};
}

TARGET inline __m256i to_halves(Floats values) {
  __mmask16 is_nan = _mm512_cmp_ps_mask(values, values, _CMP_UNORD_Q);
  return _mm512_cvtps_ph(_mm512_mask_mov_ps(values, is_nan, _mm512_set1_ps(__builtin_nanf(""))),
                         _MM_FROUND_TO_NEAREST_INT);
}

TARGET inline Words narrow(Fp16, Pair pair) {
  return (Words)_mm512_inserti64x4(_mm512_castsi256_si512(to_halves(pair.first)), to_halves(pair.second), 1);
}

TARGET inline Floats fuse(Floats values, float weight, Floats sums) {
  return _mm512_fmadd_ps(values, _mm512_set1_ps(weight), sums);
}

#include "gather-simd.inc"

}  // namespace lanegate::cpu::avx512
