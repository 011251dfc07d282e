// A small gather is all latency: the launch, then the route map, then the rows. So the map and weights are read while
// the kernel before is still running (DEPENDENT), and all of a token's rows are asked for before the first is added.
// Rows and the shared expert's output are read, and `out` is written, only once that kernel has finished.

#ifndef HINT
#define HINT ""
#endif
constexpr int BATCH = TOPK < 16 ? TOPK : 16;
constexpr int SHARDS = (HIDDEN + THREADS * COLUMNS - 1) / (THREADS * COLUMNS);

// Zeros for a skipped slot. Volatile, so that the compiler cannot lift it above the wait.
__device__ __forceinline__ Packed load_if(const half_bits* from, bool wanted) {
  Packed row = {};
  unsigned* w = row.words;
#define IF_WANTED(operand, instruction) "{.reg .pred p; setp.ne.b32 p, " operand ", 0; @p ld.global" HINT instruction ";}"
#if COLUMNS == 8
  asm volatile(IF_WANTED("%5", ".v4.b32 {%0, %1, %2, %3}, [%4]") : "+r"(w[0]), "+r"(w[1]), "+r"(w[2]), "+r"(w[3]) : "l"(from), "r"(int(wanted)));
#elif COLUMNS == 4
  asm volatile(IF_WANTED("%3", ".v2.b32 {%0, %1}, [%2]") : "+r"(w[0]), "+r"(w[1]) : "l"(from), "r"(int(wanted)));
#elif COLUMNS == 2
  asm volatile(IF_WANTED("%2", ".b32 %0, [%1]") : "+r"(w[0]) : "l"(from), "r"(int(wanted)));
#else
  asm volatile(IF_WANTED("%2", ".u16 %0, [%1]") : "+r"(w[0]) : "l"(from), "r"(int(wanted)));
#endif
  return row;
}

// Each token's slots start at a multiple of this many, so they are read that many at a time.
constexpr int SLOT_VECTOR = TOPK % 4 == 0 ? 4 : TOPK % 2 == 0 ? 2 : 1;
template <class T>
struct alignas(4 * SLOT_VECTOR) Slots {
  T values[SLOT_VECTOR];
};

template <class T>
__device__ __forceinline__ void load_slots(T (&to)[BATCH], const T* from, int count, T absent) {
#pragma unroll
  for (int i = 0; i < BATCH; i += SLOT_VECTOR) {
    Slots<T> slots;
    if (i < count) slots = *reinterpret_cast<const Slots<T>*>(from + i);
#pragma unroll
    for (int j = 0; j < SLOT_VECTOR; j++) to[i + j] = i < count ? slots.values[j] : absent;
  }
}

template <bool FINALIZE>
__device__ __forceinline__ void gather(half_bits* out, const half_bits* rows, const float* weights, const int* route_map,
                                       const half_bits* shared, float scale) {
#if DEPENDENT && TRIGGER == 0
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  unsigned token = blockIdx.x / SHARDS, column = (blockIdx.x % SHARDS * THREADS + threadIdx.x) * COLUMNS;
  if (HIDDEN % (THREADS * COLUMNS) != 0 && column >= HIDDEN) return;
  size_t at = size_t(token) * HIDDEN + column;
  Sums sums;
  Packed addend;
#pragma unroll 1
  for (int first = 0; first < TOPK; first += BATCH) {
    int routes[BATCH];
    float factors[BATCH];
    Packed values[BATCH];
    unsigned slot = token * TOPK + first;
    load_slots(routes, route_map + slot, TOPK - first, -1);
    load_slots(factors, weights + slot, TOPK - first, 0.0f);
#if GUESS
#pragma unroll
    for (int i = 0; i < BATCH; i++) values[i] = load_if(rows + size_t(slot + i) * HIDDEN + column, first + i < TOPK);
    if (FINALIZE && first == 0) addend = load_if(shared + at, true);
    bool canonical = true;
#pragma unroll
    for (int i = 0; i < BATCH; i++) canonical &= first + i >= TOPK || routes[i] == slot + i;
    if (!canonical) {
#endif
    const half_bits* sources[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      sources[i] = rows + column + size_t(unsigned(routes[i])) * HIDDEN;
      // A skipped slot adds 0 * 0. That changes nothing, since a sum begun from +0 is never -0.
      if (routes[i] < 0) factors[i] = 0;
#if PIN
      asm volatile("" : "+l"(sources[i]), "+f"(factors[i]));
#endif
    }
#if DEPENDENT
#if TRIGGER == 3
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    asm volatile("griddepcontrol.wait;" ::: "memory");
#if TRIGGER == 1
    asm volatile("griddepcontrol.launch_dependents;");
#endif
#endif
#pragma unroll
    for (int i = 0; i < BATCH; i++) values[i] = load_if(sources[i], routes[i] >= 0);
#if GUESS
    }
#else
    if (FINALIZE && first == 0) addend = load_if(shared + at, true);
#endif
#pragma unroll
    for (int i = 0; i < BATCH; i++) sums.add(values[i], factors[i]);
  }
  Packed result = FINALIZE ? scale_add(sums.narrow(), addend, scale) : sums.narrow();
#if STREAM_OUT && COLUMNS == 8
  asm volatile("st.global.cs.v4.b32 [%0], {%1,%2,%3,%4};" :: "l"(out + at), "r"(result.words[0]), "r"(result.words[1]), "r"(result.words[2]), "r"(result.words[3]));
#else
  store(out + at, result);
#endif
}

#undef KERNEL
#define KERNEL extern "C" __global__ __launch_bounds__(THREADS, 1) void

KERNEL moe_gather(half_bits* out, const half_bits* rows, const float* weights, const int* route_map, int, int, int) {
  gather<false>(out, rows, weights, route_map, nullptr, 0);
}

KERNEL moe_gather_finalize(half_bits* out, const half_bits* rows, const float* weights, const int* route_map, const half_bits* shared,
                           float scale, int, int, int) {
  gather<true>(out, rows, weights, route_map, shared, scale);
}
