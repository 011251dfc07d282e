// BF16 and FP16, one value at a time, without branches so that loops over them vectorise.
// Which NaN an operation returns depends on the order of its operands, which is the compiler's choice. So every
// kernel writes one NaN, and all agree bit for bit.
#pragma once
#include <cstdint>
#include <cstring>

namespace lanegate::cpu {

template <class To, class From>
inline To bits_as(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

inline uint32_t choose(bool first, uint32_t a, uint32_t b) {
  return (a & -uint32_t(first)) | (b & (uint32_t(first) - 1));
}

struct Bf16 {
  static constexpr bool FUSED = false;
  static constexpr uint32_t NAN_BITS = 0x7FC0;

  static float widen(uint16_t half) { return bits_as<float>(uint32_t(half) << 16); }

  static uint16_t narrow(float value) {
    uint32_t bits = bits_as<uint32_t>(value);
    return choose(value != value, NAN_BITS, (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
  }
};

struct Fp16 {
  static constexpr bool FUSED = false;
  static constexpr uint32_t NAN_BITS = 0x7E00;
  static constexpr uint32_t REBIAS = (127 - 15) << 23;

  static float widen(uint16_t half) {
    int32_t magnitude = half & 0x7FFF;
    uint32_t normal = (magnitude << 13) + choose(magnitude >= 0x7C00, 2 * REBIAS, REBIAS);
    uint32_t subnormal = bits_as<uint32_t>(float(magnitude) * 0x1p-24f);
    return bits_as<float>(choose(magnitude < 0x400, subnormal, normal) | uint32_t(half & 0x8000) << 16);
  }

  static uint16_t narrow(float value) {
    uint32_t bits = bits_as<uint32_t>(value), magnitude = bits & 0x7FFFFFFF;
    float size = bits_as<float>(magnitude);
    uint32_t normal = (magnitude - REBIAS + 0xFFF + ((magnitude >> 13) & 1)) >> 13;
    // The last place of 0.5 is FP16's smallest subnormal, so this addition does the rounding.
    uint32_t subnormal = bits_as<uint32_t>(size + 0.5f) - bits_as<uint32_t>(0.5f);
    uint32_t rounded = choose(size >= 0x1p16f, 0x7C00, choose(size < 0x1p-14f, subnormal, normal));
    return choose(value != value, NAN_BITS, rounded | ((bits >> 16) & 0x8000));
  }
};

// The same rows, with each product added in one rounding.
template <class Format>
struct Fused : Format {
  static constexpr bool FUSED = true;
};

template <class Format>
inline float add_product(float sum, float value, float weight) {
  return Format::FUSED ? __builtin_fmaf(value, weight, sum) : sum + value * weight;
}

template <class Format>
inline uint16_t scale_add_one(uint16_t routed, uint16_t shared, float scale) {
  return Format::narrow(Format::widen(shared) + Format::widen(Format::narrow(Format::widen(routed) * scale)));
}

}  // namespace lanegate::cpu
