// The incumbent: one group of 256 items per token, 8 columns an item, in as many passes as the row needs.
KERNEL moe_gather(half_bits* __restrict__ out, const half_bits* __restrict__ rows, const float* __restrict__ weights,
                  const int* __restrict__ route_map, int, int, int) {
  int token = blockIdx.x;
  for (int item = threadIdx.x; item * 8 < HIDDEN; item += THREADS) {
    FOR_ITEM_COLUMNS(column, item) {
      store(out + size_t(token) * HIDDEN + column, gather_columns<false>(rows, weights, route_map, token, column));
    }
  }
}
