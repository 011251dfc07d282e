// The vector kernels, included once for each instruction set. The includer gives TARGET, the vector types Floats and
// Words, Pair, fuse() and how FP16 converts. A Pair holds one vector of 16-bit values, widened, in any order that
// its narrow() undoes.

constexpr int64_t PAIR_COLUMNS = sizeof(Words) / 2;

TARGET inline Words load_words(const void* from) {
  Words words;
  memcpy(&words, from, sizeof words);
  return words;
}

// Even columns are the low halves of 32-bit words and odd columns the high ones, so BF16 needs no shuffle.
TARGET inline Pair widen(Bf16, Words halves) { return {(Floats)(halves << 16), (Floats)(halves & 0xFFFF0000)}; }

TARGET inline Words round_to_high_half(Floats values) {
  Words bits = (Words)values, is_nan = (Words)(values != values);
  return ((bits + 0x7FFF + ((bits >> 16) & 1)) & ~is_nan) | (is_nan & Bf16::NAN_BITS << 16);
}

TARGET inline Words narrow(Bf16, Pair pair) {
  return round_to_high_half(pair.first) >> 16 | (round_to_high_half(pair.second) & 0xFFFF0000);
}

template <class Format, int PAIRS, bool CANONICAL, bool FINALIZE>
TARGET inline void gather_tile(const Gather<FINALIZE>& in, int64_t token, int64_t column, int64_t ahead_bytes) {
  Pair sums[PAIRS] = {};
  for (int64_t slot = token * in.topk; slot < (token + 1) * in.topk; slot++) {
    int64_t row = CANONICAL ? slot : in.route_map[slot];
    if (row < 0) continue;
    const uint16_t* values = in.rows + row * in.hidden + column;
    float weight = in.weights[slot];
    if (ahead_bytes) {
      // A row is too short for the hardware to learn it. Near its end, go on to the next token's row in this slot.
      uintptr_t ahead = reinterpret_cast<uintptr_t>(values) + ahead_bytes;
      if (2 * column + ahead_bytes >= 2 * in.hidden && token + 1 < in.tokens) {
        ahead += ((CANONICAL ? slot + in.topk : in.route_map[slot + in.topk]) - row - 1) * 2 * in.hidden;
      }
      for (unsigned line = 0; line < PAIRS * sizeof(Words); line += 64) {
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + line), 0, PREFETCH_LOCALITY);
      }
    }
    for (int i = 0; i < PAIRS; i++) {
      Pair pair = widen(Format{}, load_words(values + i * PAIR_COLUMNS));
      Pair& sum = sums[i];
      sum = Format::FUSED ? Pair{fuse(pair.first, weight, sum.first), fuse(pair.second, weight, sum.second)}
                          : Pair{sum.first + pair.first * weight, sum.second + pair.second * weight};
    }
  }
  for (int i = 0; i < PAIRS; i++) {
    int64_t at = token * in.hidden + column + i * PAIR_COLUMNS;
    Words result = narrow(Format{}, sums[i]);
    if (FINALIZE) {
      Pair routed = widen(Format{}, result), shared = widen(Format{}, load_words(in.shared + at));
      Pair scaled = widen(Format{}, narrow(Format{}, {routed.first * in.scale, routed.second * in.scale}));
      result = narrow(Format{}, {shared.first + scaled.first, shared.second + scaled.second});
    }
    memcpy(in.out + at, &result, sizeof result);
  }
}

// A group is one shard of one token. A thread walks its neighbouring shards as one.
template <class Format, bool CANONICAL, bool FINALIZE>
TARGET void gather_by_shard(const Call& call, int64_t first, int64_t end) {
  constexpr int PAIRS = 4;
  const Gather<FINALIZE> in(call);
  int64_t ahead_bytes = std::min(call.prefetch_bytes, 2 * in.hidden);
  int64_t shards = (in.hidden + call.block - 1) / call.block;
  for (int64_t token = first / shards; token * shards < end; token++) {
    int64_t column = std::max<int64_t>(first - token * shards, 0) * call.block;
    int64_t stop = std::min((end - token * shards) * call.block, in.hidden);
    for (; column + PAIRS * PAIR_COLUMNS <= stop; column += PAIRS * PAIR_COLUMNS) {
      gather_tile<Format, PAIRS, CANONICAL>(in, token, column, ahead_bytes);
    }
    for (; column + PAIR_COLUMNS <= stop; column += PAIR_COLUMNS) {
      gather_tile<Format, 1, CANONICAL>(in, token, column, ahead_bytes);
    }
    gather_columns<Format, CANONICAL>(in, token, column, stop);
  }
}

// Plain x86-64 has no fused instruction, and a library call for each product would make the incumbent unfairly slow.
template <class Format, bool CANONICAL, bool FINALIZE>
TARGET __attribute__((flatten)) void gather_by_token_here(const Call& call, int64_t first, int64_t end) {
  gather_by_token<Format, CANONICAL, FINALIZE>(call, first, end);
}

template <class Format, bool CANONICAL, bool FINALIZE>
constexpr Groups incumbent() {
  if constexpr (Format::FUSED) return gather_by_token_here<Format, CANONICAL, FINALIZE>;
  else return gather_by_token<Format, CANONICAL, FINALIZE>;
}

// The bandwidth probe: (sink, data), where a group is `block` bytes. Several streams read faster than one.
TARGET void read_memory(const Call& call, int64_t first, int64_t end) {
  constexpr int STREAMS = 4;
  const char* data = call.pointer<char>(1) + first * call.block;
  int64_t stride = (end - first) * call.block / STREAMS;
  Words seen = {};
  for (int64_t at = 0; at < stride; at += sizeof(Words)) {
    for (int stream = 0; stream < STREAMS; stream++) {
      if (at % 64 == 0) __builtin_prefetch(data + stream * stride + at + 2048, 0, PREFETCH_LOCALITY);
      seen |= load_words(data + stream * stride + at);
    }
  }
  uint32_t any = 0;
  for (unsigned lane = 0; lane < sizeof(Words) / 4; lane++) any |= seen[lane];
  if (any == 1) *call.pointer<uint32_t>(0) = any;
}

template <class Format>
constexpr VectorKernels VECTOR_KERNELS = {
    incumbent<Format, false, false>(),     incumbent<Format, true, true>(),      gather_by_shard<Format, true, false>,
    gather_by_shard<Format, false, false>, gather_by_shard<Format, false, true>, read_memory};

#undef TARGET
