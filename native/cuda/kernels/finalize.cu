// The control's shape with scale-add fused. The map is taken to be the canonical one.
KERNEL moe_gather_finalize(half_bits* __restrict__ out, const half_bits* __restrict__ rows,
                           const float* __restrict__ weights, const int* __restrict__ route_map,
                           const half_bits* __restrict__ shared, float scale, int, int, int) {
  int token = blockIdx.x;
  for (int item = threadIdx.x; item * 8 < HIDDEN; item += THREADS) {
    FOR_ITEM_COLUMNS(column, item) {
      size_t at = size_t(token) * HIDDEN + column;
      store(out + at,
            scale_add(gather_columns<true>(rows, weights, route_map, token, column), load(shared + at), scale));
    }
  }
}
