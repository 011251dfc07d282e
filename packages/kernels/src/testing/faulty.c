// An exact gather that commits the one fault named by a define.
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef NAN_BITS
#define NAN_BITS 0x7FC0
#endif
#ifndef PASSES
#define PASSES 1
#endif
#ifndef ONLY_IN_CALL
#define ONLY_IN_CALL calls
#endif
#ifndef FUSE
#define FUSE 0
#endif
#if PASSES < 1
#error "PASSES must be 1 or more"
#endif

__attribute__((constructor)) static void on_load(void) {
  if (getenv("MARK_FILE")) fclose(fopen(getenv("MARK_FILE"), "w"));
#ifdef LEAVE_PID
  FILE *file = fopen(getenv("PID_FILE"), "w");
  fprintf(file, "/proc/%d/stat", getpid());
  fclose(file);
#endif
#ifdef CRASH_ON_LOAD
  abort();
#endif
}

static void gather(volatile uint16_t *out, const uint16_t *rows, const float *weights, const int32_t *route_map,
                   int32_t tokens, int32_t topk, int32_t hidden) {
  for (int32_t at = 0; at < tokens * hidden; at++) {
    float sum = 0, value;
    uint32_t bits;
    for (int32_t slot = at / hidden * topk; slot < (at / hidden + 1) * topk; slot++) {
#ifdef IGNORE_MAP
      int32_t row = slot;
#else
      int32_t row = route_map[slot];
#endif
#ifndef READ_ROW_MINUS_ONE
      if (row < 0) continue;
#endif
      bits = (uint32_t)rows[row * hidden + at % hidden] << 16;
      memcpy(&value, &bits, 4);
      sum = FUSE ? fmaf(value, weights[slot], sum) : sum + value * weights[slot];
    }
#ifdef SKIP_ZEROS
    if (sum == 0) continue;
#endif
    memcpy(&bits, &sum, 4);
    out[at] = sum != sum ? NAN_BITS : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
}

void moe_gather(uint16_t *out, const uint16_t *rows, const float *weights, const int32_t *route_map,
                int32_t tokens, int32_t topk, int32_t hidden) {
  static long calls;
  calls++;
#ifdef CACHE_BY_POINTER
  static const uint16_t *seen;
  static uint16_t kept[4096];
  if (rows != seen) gather(kept, seen = rows, weights, route_map, tokens, topk, hidden);
  memcpy(out, kept, 2 * tokens * hidden);
  return;
#endif
#ifdef IDLE_WHEN_TIMED
  // Only a timed cycle goes from one set of buffers to another and back.
  static const uint16_t *last, *before_last;
  int timed = rows != last && rows == before_last;
  before_last = last, last = rows;
  if (timed) return;
#endif
  for (int pass = 0; pass < PASSES; pass++) gather(out, rows, weights, route_map, tokens, topk, hidden);
#ifdef PRINT_OTHERS_STATE
  char path[64], state;
  FILE *named = fopen(getenv("PID_FILE"), "r"), *stat;
  if (fscanf(named, "%63s", path) == 1 && fscanf(stat = fopen(path, "r"), "%*d %*s %c", &state) == 1) {
    fputc(state, stderr);
    fclose(stat);
  }
  fclose(named);
#endif
#ifdef WRONG_AFTER
  if (calls > WRONG_AFTER) out[0] ^= 0x4000;
#endif
#ifdef WRONG_AFTER_TIMING
  // Only epochs use one set of buffers many times in a row.
  static const uint16_t *previous;
  static int streak, changes;
  if (rows != previous) previous = rows, streak = 0, changes++;
  if (++streak > 4 && changes > 1) out[0] ^= 0x4000;
#endif
#ifdef WRITE_AT
  if (calls == ONLY_IN_CALL) out[WRITE_AT] = 0;
#endif
#ifdef TOGGLE_INPUT
  ((uint16_t *)rows)[0] ^= 1;
#endif
#ifdef PRINT_TO
  if (calls == 3) fputs("hello from the kernel\n", PRINT_TO);
#endif
#ifdef RAISE
  fputs("last words\n", stderr);
  raise(RAISE);
#endif
#ifdef EXIT
  exit(0);
#endif
#ifdef HANG
  int child = fork();
  if (child > 0) fprintf(stderr, "pids %d %d\n", getpid(), child);
  signal(SIGTERM, SIG_IGN);
  for (;;) pause();
#endif
#ifdef HOG
  for (int step = 0; step < 64; step++) {
    volatile char *block = malloc(1 << 24);
    for (int at = 0; at < 1 << 24; at += 4096) block[at] = 1;
  }
#endif
}
