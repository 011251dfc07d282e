// `out` may be `routed` itself.
KERNEL moe_scale_add(global ushort* out, global const ushort* routed, global const ushort* shared, float scale,
                     int tokens, int hidden) {
  size_t at = get_global_id(0) * COLUMNS;
  if (at < (size_t)tokens * HIDDEN) AT(out, at) = scale_add(AT(routed, at), AT(shared, at), scale);
}
