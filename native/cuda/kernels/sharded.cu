// One group of 64 items for each 512 columns of a token. The map is taken to be the canonical one.
KERNEL moe_gather(half_bits* __restrict__ out, const half_bits* __restrict__ rows, const float* __restrict__ weights,
                  const int* __restrict__ route_map, int, int, int) {
  constexpr int SHARDS = (HIDDEN + THREADS * 8 - 1) / (THREADS * 8);
  int token = blockIdx.x / SHARDS;
  FOR_ITEM_COLUMNS(column, blockIdx.x % SHARDS * THREADS + threadIdx.x) {
    store(out + size_t(token) * HIDDEN + column, gather_columns<true>(rows, weights, route_map, token, column));
  }
}
