// lanegate kernel bench --problem problem.py --kernel 'rms.cl:rms_norm<<<rows, 64>>>(out, x, weight, local(64 * 4), n, eps)'

float widen(ushort value) { return as_float((uint)value << 16); }

// To nearest, ties to even.
ushort narrow(float value) {
  uint bits = as_uint(value);
  return isnan(value) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// One group for each row. Its size is a power of two.
kernel void rms_norm(global ushort* out, global const ushort* x, global const ushort* weight, local float* sums, long n,
                     float eps) {
  int item = get_local_id(0), items = get_local_size(0);
  out += get_group_id(0) * n;
  x += get_group_id(0) * n;
  float sum = 0;
  for (long at = item; at < n; at += items) sum += widen(x[at]) * widen(x[at]);
  sums[item] = sum;
  for (int step = items / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < step) sums[item] += sums[item + step];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float scale = rsqrt(sums[0] / n + eps);
  for (long at = item; at < n; at += items) out[at] = narrow(widen(x[at]) * scale * widen(weight[at]));
}
