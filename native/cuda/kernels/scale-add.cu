// `out` may be `routed` itself.
KERNEL moe_scale_add(half_bits* out, const half_bits* routed, const half_bits* shared, float scale, int tokens, int) {
  size_t at = (size_t(blockIdx.x) * THREADS + threadIdx.x) * COLUMNS;
  if (at < size_t(tokens) * HIDDEN) store(out + at, scale_add(load(routed + at), load(shared + at), scale));
}
