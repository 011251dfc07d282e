// Put before every kernel. The plan defines TOPK, HIDDEN, FP16, FUSED, THREADS and COLUMNS, which divides HIDDEN.
// Every NaN is written as 7FC0 (7E00 in FP16), so that all kernels agree bit for bit.

// Without this, the compiler chooses which products and sums to fuse.
#pragma OPENCL FP_CONTRACT OFF

#define JOIN(a, b) a##b
#define EXPAND_AND_JOIN(a, b) JOIN(a, b)
#if COLUMNS == 1
#define WIDE(name) name
#define STORE_HALF vstore_half_rte
#else
#define WIDE(name) EXPAND_AND_JOIN(name, COLUMNS)
#define STORE_HALF EXPAND_AND_JOIN(WIDE(vstore_half), _rte)
#endif

typedef WIDE(ushort) Packed;
typedef WIDE(uint) Words;
typedef WIDE(float) Floats;

#define AT(pointer, index) (*(global Packed*)((pointer) + (index)))

#if FP16
static inline Floats widen(Packed values) { return WIDE(vload_half)(0, (private const half*)&values); }

static inline Packed narrow(Floats values) {
  Packed rounded;
  STORE_HALF(values, 0, (private half*)&rounded);
  return WIDE(convert_ushort)(select(WIDE(convert_uint)(rounded), (Words)0x7E00, isnan(values)));
}
#else
static inline Floats widen(Packed values) { return WIDE(as_float)(WIDE(convert_uint)(values) << 16); }

static inline Packed narrow(Floats values) {
  Words bits = WIDE(as_uint)(values);
  return WIDE(convert_ushort)(select((bits + 0x7FFFu + ((bits >> 16) & 1u)) >> 16, (Words)0x7FC0, isnan(values)));
}
#endif

static inline Packed scale_add(Packed routed, Packed shared, float scale) {
  return narrow(widen(shared) + widen(narrow(widen(routed) * scale)));
}

static inline Floats add_product(Floats sums, Packed row, float weight) {
  return FUSED ? fma(widen(row), (Floats)weight, sums) : sums + widen(row) * weight;
}

// One slot after another.
static inline Packed gather_columns(global const ushort* rows, global const float* weights, global const int* route_map,
                                    bool canonical, int token, int column) {
  Floats sums = 0.0f;
  for (int i = 0; i < TOPK; i++) {
    int slot = token * TOPK + i, row = canonical ? slot : route_map[slot];
    if (!canonical && row < 0) continue;
    sums = add_product(sums, AT(rows, (size_t)row * HIDDEN + column), weights[slot]);
  }
  return narrow(sums);
}

// The 8 columns of one item: a single step, unless HIDDEN forces narrower ones.
#define FOR_ITEM_COLUMNS(column, item)                                                   \
  for (int step = 0, column = (item) * 8; step < 8 / COLUMNS; step++, column += COLUMNS) \
    if (column < HIDDEN)

// The incumbent runs in sub-groups of 32 on Arc.
#if defined(cl_intel_required_subgroup_size)
#define SUB_GROUPS __attribute__((intel_reqd_sub_group_size(32)))
#else
#define SUB_GROUPS
#endif

#define KERNEL kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) SUB_GROUPS void

#define GATHER_PARAMETERS                                                                                \
  global ushort* restrict out, global const ushort* restrict rows, global const float* restrict weights, \
      global const int* restrict route_map
#define SHAPE_PARAMETERS int tokens, int topk, int hidden
