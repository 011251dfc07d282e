import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SOURCE = `#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((constructor)) static void leave_mark(void) {
  FILE *marks = fopen(getenv("MARK_FILE"), "a");
  fputs("loaded\\n", marks);
  fclose(marks);
}

void moe_gather(uint16_t *out, const uint16_t *rows, const float *weights, const int32_t *route_map,
                int32_t tokens, int32_t topk, int32_t hidden) {
  for (int32_t token = 0; token < tokens; token++) {
    for (int32_t column = 0; column < hidden; column++) {
      float sum = 0, value;
      uint32_t bits;
      for (int32_t slot = token * topk; slot < (token + 1) * topk; slot++) {
        if (route_map[slot] < 0) continue;
        bits = (uint32_t)rows[(int64_t)route_map[slot] * hidden + column] << 16;
        memcpy(&value, &bits, 4);
        sum += value * weights[slot];
      }
      memcpy(&bits, &sum, 4);
      out[(int64_t)token * hidden + column] = sum != sum ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    }
  }
}
`;

export interface MarkedLane {
  readonly file: string;
  readonly markFile: string;
  /** How often the candidate's library has been loaded. */
  loads(): number;
}

/** A small real kernel campaign in `dir`, whose candidate is exact and leaves a mark each time that it is loaded. */
export function writeMarkedLane(dir: string, idle = "0s"): MarkedLane {
  const [file, markFile] = [join(dir, "campaign.json"), join(dir, "marks")];
  const kernel = {
    candidate: { kernel: "marked.c", env: { MARK_FILE: markFile } },
    corpus: { tokens: 2, hidden: 512, epochs: 16 },
    nan: "class",
    timing: { calls: 8, cycles: 8 },
  };
  writeFileSync(join(dir, "marked.c"), SOURCE);
  writeFileSync(file, JSON.stringify({ lane: "marked gather", profile: "quick", preflight: { idle }, kernel }));
  const loads = (): number => (existsSync(markFile) ? readFileSync(markFile, "utf8").split("\n").length - 1 : 0);
  return { file, markFile, loads };
}
