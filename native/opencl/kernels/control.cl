// The incumbent: one group of 256 items per token, 8 columns an item, in as many passes as the row needs.
KERNEL moe_gather(GATHER_PARAMETERS, SHAPE_PARAMETERS) {
  int token = get_group_id(0);
  for (int item = get_local_id(0); item * 8 < HIDDEN; item += THREADS) {
    FOR_ITEM_COLUMNS(column, item) {
      AT(out, (size_t)token * HIDDEN + column) = gather_columns(rows, weights, route_map, false, token, column);
    }
  }
}
