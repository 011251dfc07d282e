// The addon's own kernels by entry. An entry reads `NAME/ROW_TYPE/VECTOR_BITS/PREFETCH_BYTES`, and may stop early.
// A row type that ends in `+fma` asks for fused arithmetic.
#pragma once
#include <cstdio>
#include <string>

#include "gather-portable.h"
#ifdef __x86_64__
#include <cpuid.h>

#include "gather-avx2.h"
#include "gather-avx512.h"
#endif

namespace lanegate::cpu {

struct Builtin {
  Groups groups = nullptr;
  // A letter for each argument: pointer, integer or float.
  const char* signature = "";
  int prefetch_bytes = 0;
};

inline int widest_vector_bits() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) return 512;
  unsigned eax, ebx, ecx, edx;
  bool has_leaf = __get_cpuid(1, &eax, &ebx, &ecx, &edx);
  if (__builtin_cpu_supports("avx2") && has_leaf && (ecx & bit_F16C) && (ecx & bit_FMA)) return 256;
#endif
  return 128;
}

template <class Format>
VectorKernels vector_kernels([[maybe_unused]] int bits) {
#ifdef __x86_64__
  if (bits >= 512) return avx512::VECTOR_KERNELS<Format>;
  if (bits >= 256) return avx2::VECTOR_KERNELS<Format>;
#endif
  return portable::VECTOR_KERNELS<Format>;
}

inline void copy_memory(const Call& call, int64_t first, int64_t end) {
  memcpy(call.pointer<char>(0) + first * call.block, call.pointer<char>(1) + first * call.block,
         (end - first) * call.block);
}

inline void multiply_add(const Call& call, int64_t, int64_t) {
  float* values = call.pointer<float>(0);
  values[0] = values[0] * values[1] + values[2];
}

template <class Format>
Builtin find_builtin(const std::string& name, int bits, int prefetch_bytes) {
  constexpr const char *GATHER = "ppppiii", *FINALIZE = "pppppfiii";
  VectorKernels vectors = vector_kernels<Format>(std::min(bits, widest_vector_bits()));
  if (name == "control") return {vectors.control, GATHER};
  if (name == "finalize") return {vectors.finalize, FINALIZE};
  if (name == "scale-add") return {scale_add<Format>, "pppfii"};
  if (name == "sharded") return {vectors.sharded, GATHER};
  if (name == "tuned") return {vectors.tuned, GATHER, prefetch_bytes};
  if (name == "tuned-finalize") return {vectors.tuned_finalize, FINALIZE, prefetch_bytes};
  if (name == "probe_empty") return {[](const Call&, int64_t, int64_t) {}, ""};
  if (name == "probe_read") return {vectors.read, "pp"};
  if (name == "probe_copy") return {copy_memory, "pp"};
  if (name == "probe_multiply_add") return {multiply_add, "p"};
  return {};
}

inline Builtin find_builtin(const std::string& entry) {
  char name[32] = "", row_type[16] = "";
  int bits = 512, prefetch_bytes = 0;
  sscanf(entry.c_str(), "%31[^/]/%15[^/]/%d/%d", name, row_type, &bits, &prefetch_bytes);
  std::string type = row_type;
  if (type == "bf16+fma") return find_builtin<Fused<Bf16>>(name, bits, prefetch_bytes);
  if (type == "fp16+fma") return find_builtin<Fused<Fp16>>(name, bits, prefetch_bytes);
  if (type == "fp16") return find_builtin<Fp16>(name, bits, prefetch_bytes);
  return find_builtin<Bf16>(name, bits, prefetch_bytes);
}

}  // namespace lanegate::cpu
