// How a built-in CPU kernel is called: like a GPU kernel, it computes some of a launch's groups.
#pragma once
#include <cstdint>

namespace lanegate::cpu {

constexpr unsigned MAX_WORDS = 14, MAX_FLOATS = 8;

struct Call {
  // Pointers and integers in one order, floats in another, as the C calling convention has them.
  intptr_t words[MAX_WORDS];
  float floats[MAX_FLOATS];
  // Elements in one group.
  int64_t block;
  // How far ahead a vector kernel asks for its rows.
  int64_t prefetch_bytes;

  template <class T>
  T* pointer(int index) const {
    return reinterpret_cast<T*>(words[index]);
  }
};

using Groups = void (*)(const Call& call, int64_t first, int64_t end);

// What each instruction set offers for one row type.
struct VectorKernels {
  Groups control, finalize, sharded, tuned, tuned_finalize, read;
};

constexpr int PREFETCH_LOCALITY = 2;

template <bool FINALIZE>
struct Gather {
  uint16_t* out;
  const uint16_t* rows;
  const float* weights;
  const int32_t* route_map;
  const uint16_t* shared;
  float scale;
  int64_t tokens, topk, hidden;

  explicit Gather(const Call& call)
      : out(call.pointer<uint16_t>(0)),
        rows(call.pointer<uint16_t>(1)),
        weights(call.pointer<float>(2)),
        route_map(call.pointer<int32_t>(3)),
        shared(FINALIZE ? call.pointer<uint16_t>(4) : nullptr),
        scale(call.floats[0]),
        tokens(call.words[4 + FINALIZE]),
        topk(call.words[5 + FINALIZE]),
        hidden(call.words[6 + FINALIZE]) {}
};

}  // namespace lanegate::cpu
