// The incumbent in plain C++: a group is a token, and each item sums 8 columns. The compiler vectorises it.
#pragma once
#include <algorithm>

#include "call.h"
#include "formats.h"

namespace lanegate::cpu {

template <class Format, int COLUMNS, bool CANONICAL, bool FINALIZE>
inline void gather_item(const Gather<FINALIZE>& in, int64_t token, int64_t column) {
  float sums[COLUMNS] = {};
  for (int64_t slot = token * in.topk; slot < (token + 1) * in.topk; slot++) {
    int64_t row = CANONICAL ? slot : in.route_map[slot];
    if (row < 0) continue;
    const uint16_t* values = in.rows + row * in.hidden + column;
    float weight = in.weights[slot];
#pragma omp simd
    for (int i = 0; i < COLUMNS; i++) sums[i] = add_product<Format>(sums[i], Format::widen(values[i]), weight);
  }
  int64_t at = token * in.hidden + column;
#pragma omp simd
  for (int i = 0; i < COLUMNS; i++) {
    uint16_t routed = Format::narrow(sums[i]);
    in.out[at + i] = FINALIZE ? scale_add_one<Format>(routed, in.shared[at + i], in.scale) : routed;
  }
}

template <class Format, bool CANONICAL, bool FINALIZE>
inline void gather_columns(const Gather<FINALIZE>& in, int64_t token, int64_t column, int64_t end) {
  for (; column + 8 <= end; column += 8) gather_item<Format, 8, CANONICAL>(in, token, column);
  for (; column < end; column++) gather_item<Format, 1, CANONICAL>(in, token, column);
}

template <class Format, bool CANONICAL, bool FINALIZE>
void gather_by_token(const Call& call, int64_t first, int64_t end) {
  Gather<FINALIZE> in(call);
  for (int64_t token = first; token < end; token++) gather_columns<Format, CANONICAL>(in, token, 0, in.hidden);
}

template <class Format>
void scale_add(const Call& call, int64_t first, int64_t end) {
  uint16_t* out = call.pointer<uint16_t>(0);
  const uint16_t *routed = call.pointer<uint16_t>(1), *shared = call.pointer<uint16_t>(2);
  float scale = call.floats[0];
  int64_t stop = std::min<int64_t>(end * call.block, call.words[3] * call.words[4]);
#pragma omp simd
  for (int64_t i = first * call.block; i < stop; i++) out[i] = scale_add_one<Format>(routed[i], shared[i], scale);
}

}  // namespace lanegate::cpu
