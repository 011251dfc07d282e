// A small gather is all latency: the launch, then the route map, then the rows. So all of a token's rows are asked for
// before the first is added, and with DEPENDENT the map and weights are read while the kernel before is still running.
// Rows and the shared expert's output are read, and `out` is written, only once that kernel has finished.

constexpr int BATCH = TOPK < 16 ? TOPK : 16;
constexpr int SHARDS = (HIDDEN + THREADS * COLUMNS - 1) / (THREADS * COLUMNS);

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

// Volatile, so that the compiler neither lifts it above the wait nor sinks it to its use.
__device__ __forceinline__ Packed load_in_order(const void* from) {
  Packed row;
  unsigned* w = row.words;
#if COLUMNS == 8
  asm volatile("ld.global.v4.b32 {%0, %1, %2, %3}, [%4];" : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3]) : "l"(from));
#elif COLUMNS == 4
  asm volatile("ld.global.v2.b32 {%0, %1}, [%2];" : "=r"(w[0]), "=r"(w[1]) : "l"(from));
#elif COLUMNS == 2
  asm volatile("ld.global.b32 %0, [%1];" : "=r"(w[0]) : "l"(from));
#else
  asm volatile("ld.global.u16 %0, [%1];" : "=r"(w[0]) : "l"(from));
#endif
  return row;
}

// Two ways to skip a slot. Narrow items read row 0 and drop it, which is the quicker way to an address. Wide ones have
// more to drop, so they add 0 * -0 instead, which changes no sum, not even the sign of a zero.
constexpr bool DROP_SKIPPED = COLUMNS <= 2;
__device__ Packed zeros;

// Some of a token's slots, on their way from the map to the sums.
struct Batch {
  int routes[BATCH];
  float factors[BATCH];
  const void* sources[BATCH];
  Packed values[BATCH];

  __device__ __forceinline__ void locate(const half_bits* rows) {
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      sources[i] = rows + size_t(unsigned(DROP_SKIPPED ? max(routes[i], 0) : routes[i])) * HIDDEN;
      if (!DROP_SKIPPED && routes[i] < 0) sources[i] = &zeros, factors[i] = -0.0f;
    }
  }

  __device__ __forceinline__ void fetch() {
#pragma unroll
    for (int i = 0; i < BATCH; i++) values[i] = load_in_order(sources[i]);
  }

  __device__ __forceinline__ void add_to(Sums& sums) const {
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      if (!DROP_SKIPPED || routes[i] >= 0) sums.add(values[i], factors[i]);
    }
  }
};

__device__ __forceinline__ unsigned fold(const void* address) { return size_t(address) | size_t(address) >> 32; }

__device__ __forceinline__ void let_next_kernel_start() {
#if DEPENDENT
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <bool FINALIZE>
__device__ __forceinline__ void gather(half_bits* out, const half_bits* rows, const float* weights,
                                       const int* route_map, const half_bits* shared, float scale) {
  if (EARLY_START) let_next_kernel_start();
  unsigned token = blockIdx.x / SHARDS, column = (blockIdx.x % SHARDS * THREADS + threadIdx.x) * COLUMNS;
  if (HIDDEN % (THREADS * COLUMNS) != 0 && column >= HIDDEN) return;
  out += size_t(token) * HIDDEN + column;
  if (FINALIZE) shared += size_t(token) * HIDDEN + column;
  rows += column;
  // Hides the sum, so that each row's address takes one instruction.
  asm("" : "+l"(rows));

  Sums sums;
  Packed addend;
#pragma unroll 1
  for (int first = 0; first < TOPK; first += BATCH) {
    int slot = token * TOPK + first, count = TOPK - first;
    Batch batch;
    load_slots(batch.routes, route_map + slot, count, -1);
    load_slots(batch.factors, weights + slot, count, 0.0f);
    batch.locate(rows);
#if DEPENDENT
    // Never 0, since `out` is not null. Testing it makes the assembler finish the addresses before the wait.
    unsigned any_bits = fold(out) | fold(shared) | __float_as_uint(scale);
#pragma unroll
    for (int i = 0; i < BATCH; i++) any_bits |= fold(batch.sources[i]) | __float_as_uint(batch.factors[i]);
    if (any_bits == 0) return;
    // Only a hint, which cannot give stale data. In a model the routed experts have pushed `shared` out of the cache.
    if (FINALIZE && first == 0) asm volatile("prefetch.global.L2 [%0];" ::"l"(shared));
    asm volatile("griddepcontrol.wait;" ::: "memory");
    if (!EARLY_START) let_next_kernel_start();
#endif
    batch.fetch();
    if (FINALIZE && first == 0) addend = load_in_order(shared);
    batch.add_to(sums);
  }
  store(out, FINALIZE ? scale_add(sums.narrow(), addend, scale) : sums.narrow());
}

// Without dependent launch the map's latency would come on top of the rows'. This asks for the canonical rows at once,
// while each lane of a warp reads one slot's route and weight. On any other map it starts again, and is slow.
template <bool FINALIZE>
__device__ __forceinline__ void gather_guessing(half_bits* out, const half_bits* rows, const float* weights,
                                                const int* route_map, const half_bits* shared, float scale) {
  constexpr unsigned ALL_LANES = ~0u;
  constexpr bool HAS_TAIL = HIDDEN % (THREADS * COLUMNS) != 0;
  unsigned token = blockIdx.x / SHARDS, column = (blockIdx.x % SHARDS * THREADS + threadIdx.x) * COLUMNS;
  int lane = threadIdx.x % 32;
  if (HAS_TAIL && column - lane * COLUMNS >= HIDDEN) return;
  // Lanes past the row's end are still needed for their slots.
  bool is_inside = !HAS_TAIL || column < HIDDEN;
  if (!is_inside) column = 0;
  size_t at = size_t(token) * HIDDEN + column;

  Sums sums;
  Packed addend;
  bool is_canonical = true;
#pragma unroll 1
  for (int first = 0; first < TOPK; first += BATCH) {
    int slot = token * TOPK + first, count = min(TOPK - first, BATCH);
    int route = lane < count ? route_map[slot + lane] : slot + lane;
    float weight = weights[slot + min(lane, count - 1)];
    Packed values[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      if (i < count) values[i] = load_in_order(rows + size_t(slot) * HIDDEN + column + size_t(i) * HIDDEN);
    }
    if (FINALIZE && first == 0) addend = load_in_order(shared + at);
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      if (i < count) sums.add(values[i], __shfl_sync(ALL_LANES, weight, i));
    }
    is_canonical &= route == slot + lane;
  }
  Packed routed = sums.narrow();
  if (!__all_sync(ALL_LANES, is_canonical)) routed = gather_columns<false>(rows, weights, route_map, token, column);
  if (is_inside) store(out + at, FINALIZE ? scale_add(routed, addend, scale) : routed);
}

// With room for one group asked of it, the compiler spends registers on loads in flight.
#define TUNED_KERNEL extern "C" __global__ __launch_bounds__(THREADS, 1) void

TUNED_KERNEL moe_gather(half_bits* out, const half_bits* rows, const float* weights, const int* route_map, int, int,
                        int) {
  (GUESS_CANONICAL ? gather_guessing<false> : gather<false>)(out, rows, weights, route_map, nullptr, 0);
}

TUNED_KERNEL moe_gather_finalize(half_bits* out, const half_bits* rows, const float* weights, const int* route_map,
                                 const half_bits* shared, float scale, int, int, int) {
  (GUESS_CANONICAL ? gather_guessing<true> : gather<true>)(out, rows, weights, route_map, shared, scale);
}
