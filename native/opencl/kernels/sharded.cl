// One group of 64 items for each 512 columns of a token. The map is taken to be the canonical one.
KERNEL moe_gather(GATHER_PARAMETERS, SHAPE_PARAMETERS) {
  const uint shards = (HIDDEN + THREADS * 8 - 1) / (THREADS * 8), group = get_group_id(0);
  int token = group / shards;
  FOR_ITEM_COLUMNS(column, group % shards * THREADS + get_local_id(0)) {
    AT(out, (size_t)token * HIDDEN + column) = gather_columns(rows, weights, route_map, true, token, column);
  }
}
