// Narrow items spread a small gather over the whole card, and no branch stands between a token's loads.

#define SHARDS ((HIDDEN + THREADS * COLUMNS - 1) / (THREADS * COLUMNS))

static inline uint token_of_item(void) { return (uint)get_group_id(0) / SHARDS; }
static inline uint column_of_item(void) {
  return ((uint)get_group_id(0) % SHARDS * THREADS + (uint)get_local_id(0)) * COLUMNS;
}

static inline Packed gather_unbranched(global const ushort* rows, global const float* weights,
                                       global const int* route_map) {
  Floats sums = 0.0f;
#pragma unroll 16
  for (int i = 0; i < TOPK; i++) {
    int slot = token_of_item() * TOPK + i, row = route_map[slot];
    // A skipped slot reads row 0, and drops the result.
    Floats added = add_product(sums, AT(rows, (size_t)max(row, 0) * HIDDEN + column_of_item()), weights[slot]);
    sums = row < 0 ? sums : added;
  }
  return narrow(sums);
}

KERNEL moe_gather(GATHER_PARAMETERS, SHAPE_PARAMETERS) {
  if (column_of_item() >= HIDDEN) return;
  AT(out, (size_t)token_of_item() * HIDDEN + column_of_item()) = gather_unbranched(rows, weights, route_map);
}

KERNEL moe_gather_finalize(GATHER_PARAMETERS, global const ushort* restrict shared, float scale, SHAPE_PARAMETERS) {
  if (column_of_item() >= HIDDEN) return;
  size_t at = (size_t)token_of_item() * HIDDEN + column_of_item();
  AT(out, at) = scale_add(gather_unbranched(rows, weights, route_map), AT(shared, at), scale);
}
