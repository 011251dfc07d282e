// The MoE gather with one item for each output. Launch: grid [tokens, ceil(hidden / BLOCK)], block BLOCK.

// Without this, OpenCL fuses each product with its sum.
#pragma OPENCL FP_CONTRACT OFF

// To nearest, ties to even. Every NaN becomes 7FC0, as the control's do.
static ushort narrow(float value) {
  uint bits = as_uint(value);
  return isnan(value) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

kernel void moe_gather(global ushort *out, global const ushort *rows, global const float *weights,
                       global const int *route_map, int tokens, int topk, int hidden) {
  int token = get_group_id(0);
  int width = get_local_size(0);
  for (int column = get_group_id(1) * width + get_local_id(0); column < hidden; column += get_num_groups(1) * width) {
    float sum = 0.0f;
    for (int slot = token * topk; slot < (token + 1) * topk; slot++) {
      int row = route_map[slot];
      if (row >= 0) sum = sum + weights[slot] * as_float((uint)rows[(size_t)row * hidden + column] << 16);
    }
    out[(size_t)token * hidden + column] = narrow(sum);
  }
}
