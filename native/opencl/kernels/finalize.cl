// The control's shape with scale-add fused. The map is taken to be the canonical one.
KERNEL moe_gather_finalize(GATHER_PARAMETERS, global const ushort* restrict shared, float scale, SHAPE_PARAMETERS) {
  int token = get_group_id(0);
  for (int item = get_local_id(0); item * 8 < HIDDEN; item += THREADS) {
    FOR_ITEM_COLUMNS(column, item) {
      size_t at = (size_t)token * HIDDEN + column;
      AT(out, at) = scale_add(gather_columns(rows, weights, route_map, true, token, column), AT(shared, at), scale);
    }
  }
}
