// Kernels that measure the device. An item copies 16 bytes, or reads 64.
#pragma OPENCL FP_CONTRACT OFF

kernel void probe_empty() {}

kernel void probe_multiply_add(global float* values) { values[0] = values[0] * values[1] + values[2]; }

kernel void probe_copy(global uint4* restrict to, global const uint4* restrict from) {
  to[get_global_id(0)] = from[get_global_id(0)];
}

kernel void probe_read(global uint* sink, global const uint4* restrict from) {
  size_t items = get_local_size(0), at = get_group_id(0) * items * 4 + get_local_id(0);
  uint4 seen = from[at] | from[at + items] | from[at + 2 * items] | from[at + 3 * items];
  if ((seen.x | seen.y | seen.z | seen.w) == 1) *sink = 1;
}
