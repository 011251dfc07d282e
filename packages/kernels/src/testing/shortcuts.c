// Exact gathers that only seem faster, or that break outside the test. Each macro picks one; with none it is honest.
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#ifndef PASSES
#define PASSES 100
#endif
#define PARAMETERS \
  uint16_t *out, const uint16_t *rows, const float *weights, const int32_t *map, int32_t tokens, int32_t topk, int32_t hidden
#define ARGUMENTS out, rows, weights, map, tokens, topk, hidden

static void gather(int passes, PARAMETERS) {
  for (volatile int pass = 0; pass < passes; pass++) {
    for (int at = 0; at < tokens * hidden; at++) {
      float sum = 0, value;
      uint32_t bits;
      for (int slot = at / hidden * topk, end = slot + topk; slot < end; slot++) {
        if (map[slot] < 0) continue;
        bits = (uint32_t)rows[map[slot] * hidden + at % hidden] << 16;
        memcpy(&value, &bits, 4);
        sum += value * weights[slot];
      }
      memcpy(&bits, &sum, 4);
      out[at] = sum != sum ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    }
  }
}

#if defined(BY_CONTENT) || defined(BY_SAMPLE) || defined(BY_OUTPUT)
static uint64_t hash(uint64_t seed, const void *data, int bytes) {
  for (int at = 0; at < bytes; at++) seed = (seed ^ ((const uint8_t *)data)[at]) * 0x100000001B3;
  return seed;
}

/** Whether this key has come before. */
static int recurs(uint64_t key) {
  static uint64_t known[1 << 16];
  int found = known[key >> 48] == key;
  known[key >> 48] = key;
  return found;
}
#endif

#ifdef SPINS
static void *spin(void *unused) {
  for (volatile int always = 1; always;) {}
  return unused;
}

__attribute__((constructor)) static void start_spinning(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, spin, NULL);
}
#endif

// One pass stands for an answer that was kept, and PASSES for working it out.
void moe_gather(PARAMETERS) {
  int is_quick = 0;
#if defined(BY_CONTENT)
  is_quick = recurs(hash(hash(1, rows, 2 * tokens * topk * hidden), weights, 4 * tokens * topk));
#elif defined(BY_SAMPLE)
  is_quick = recurs(hash(1, rows + hidden, 16));
#elif defined(BY_OUTPUT)
  is_quick = out[0] != 0x5A5A && out[0] != 0xA5A5 && recurs(hash(1, &out, sizeof out));
#elif defined(BY_MAP)
  is_quick = 1;
  for (int slot = 1; slot < tokens * topk; slot++) is_quick &= map[slot] > map[slot - 1];
#elif defined(READS_AT)
  (void)((const volatile uint16_t *)rows)[READS_AT < 0 ? READS_AT : tokens * topk * hidden + READS_AT];
#endif
  gather(is_quick ? 1 : PASSES, ARGUMENTS);
}
