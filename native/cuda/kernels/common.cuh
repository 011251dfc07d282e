// Put before every kernel. The plan defines TOPK, HIDDEN, FP16, FUSED, THREADS and COLUMNS, which divides HIDDEN.
// Every NaN is written as 7FFF, which is what the hardware's conversions give.

typedef unsigned short half_bits;

// COLUMNS neighbouring 16-bit values, moved by one instruction.
constexpr int WORDS = (COLUMNS + 1) / 2;
struct alignas(4 * WORDS) Packed {
  unsigned words[WORDS];
};

__device__ __forceinline__ Packed load(const half_bits* from) {
  if (COLUMNS == 1) return Packed{{*from}};
  return *reinterpret_cast<const Packed*>(from);
}

__device__ __forceinline__ void store(half_bits* to, Packed values) {
  if (COLUMNS == 1) *to = values.words[0];
  else *reinterpret_cast<Packed*>(to) = values;
}

__device__ __forceinline__ float widen(Packed values, int column) {
  unsigned word = values.words[column / 2];
#if FP16
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half_bits(column % 2 ? word >> 16 : word)));
  return value;
#else
  return __uint_as_float(column % 2 ? word & 0xFFFF0000 : word << 16);
#endif
}

__device__ __forceinline__ unsigned narrow_pair(float low, float high) {
  unsigned word;
#if __CUDA_ARCH__ >= 800 && FP16
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
#elif __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
#elif FP16
  asm("{.reg .f16 l, h; cvt.rn.f16.f32 l, %2; cvt.rn.f16.f32 h, %1; mov.b32 %0, {l, h};}"
      : "=r"(word)
      : "f"(high), "f"(low));
#else
  auto round = [](float value) {
    unsigned bits = __float_as_uint(value);
    return value != value ? 0x7FFF : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
  };
  word = round(low) | round(high) << 16;
#endif
  return word;
}

struct Sums {
  float values[2 * WORDS] = {};

  __device__ __forceinline__ void add(Packed row, float weight) {
#pragma unroll
    for (int i = 0; i < COLUMNS; i++) {
      float value = widen(row, i);
      values[i] = FUSED ? __fmaf_rn(value, weight, values[i]) : __fadd_rn(values[i], __fmul_rn(value, weight));
    }
  }

  __device__ __forceinline__ Packed narrow() const {
    Packed result;
#pragma unroll
    for (int i = 0; i < WORDS; i++) result.words[i] = narrow_pair(values[2 * i], values[2 * i + 1]);
    return result;
  }
};

__device__ __forceinline__ Packed scale_add(Packed routed, Packed shared, float scale) {
  Sums step;
#pragma unroll
  for (int i = 0; i < COLUMNS; i++) step.values[i] = __fmul_rn(widen(routed, i), scale);
  Packed scaled = step.narrow();
#if __CUDA_ARCH__ >= 900 && !FP16
  // The bits of an FP32 addition rounded again: FP32 has over twice BF16's digits, so its own rounding never shows.
#pragma unroll
  for (int i = 0; i < WORDS; i++) asm("add.rn.bf16x2 %0, %0, %1;" : "+r"(scaled.words[i]) : "r"(shared.words[i]));
  return scaled;
#else
#pragma unroll
  for (int i = 0; i < COLUMNS; i++) step.values[i] = __fadd_rn(widen(shared, i), widen(scaled, i));
  return step.narrow();
#endif
}

// One slot after another.
template <bool CANONICAL>
__device__ __forceinline__ Packed gather_columns(const half_bits* rows, const float* weights, const int* route_map,
                                                 int token, int column) {
  Sums sums;
#pragma unroll 16
  for (int i = 0; i < TOPK; i++) {
    int slot = token * TOPK + i, row = CANONICAL ? slot : route_map[slot];
    if (!CANONICAL && row < 0) continue;
    sums.add(load(rows + size_t(row) * HIDDEN + column), weights[slot]);
  }
  return sums.narrow();
}

// The 8 columns of one item: a single step, unless HIDDEN forces narrower ones.
#define FOR_ITEM_COLUMNS(column, item)                                          \
  _Pragma("unroll") for (int step = 0, column = (item) * 8; step < 8 / COLUMNS; \
                         step++, column += COLUMNS) if (column < HIDDEN)

#define KERNEL extern "C" __global__ __launch_bounds__(THREADS) void
