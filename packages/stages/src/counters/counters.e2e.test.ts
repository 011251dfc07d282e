import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { kernelFiguresSchema } from "@lanegate/schema";
import { expect, it, vi } from "vitest";
import { scratchDir } from "#testing/scratch";
import { freezeCampaign, prepareCampaign, readCampaign, runCampaign, verifyCampaign } from "../campaigns.js";
import { kernelStage } from "../kernel/stage.js";
import { countersStage } from "./index.js";

vi.stubEnv("XDG_STATE_HOME", scratchDir());
vi.stubEnv("LANEGATE_CPU_DEVICES", "2");

/** An exact gather that does its work REPEATS times, and leaves a mark when it is loaded. */
const SOURCE = `#include <stdint.h>
#include <stdio.h>
#include <string.h>
__attribute__((constructor)) static void mark(void) { fclose(fopen(REPEATS == 1 ? "quick" : "slow", "w")); }
void moe_gather(uint16_t *out, const uint16_t *rows, const float *weights, const int32_t *map,
                int32_t tokens, int32_t topk, int32_t hidden) {
  for (volatile int turn = 0; turn < REPEATS; turn++)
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
}`;

function campaign(controlRepeats: number, candidateRepeats: number, more: object) {
  const folder = scratchDir();
  const arm = (REPEATS: number) => ({ kernel: "gather.c", defines: { REPEATS } });
  const timing = { blocks: 7, cycles: 4, calls: 4, warmup_cycles: 1 };
  const kernel = {
    control: arm(controlRepeats),
    candidate: arm(candidateRepeats),
    corpus: { hidden: 64, epochs: 48 },
    timing,
    min_wins: 5,
  };
  writeFileSync(join(folder, "gather.c"), SOURCE);
  const file = join(folder, "campaign.json");
  writeFileSync(file, JSON.stringify({ lane: "less work", profile: "quick", kernel, ...more }));
  return { folder, file, options: { dir: join(folder, "work") } };
}

it("runs after Phase A on each card, banks the smaller saving, and verifies", async () => {
  const { folder, file, options } = campaign(30, 1, { devices: [0, 1], counters: { calls: 20 } });
  expect((await prepareCampaign(file, options)).record.verdict).toBe("pass");
  await freezeCampaign(file, options);
  expect(existsSync(join(folder, "quick"))).toBe(false);
  expect((await runCampaign(file, options)).record.verdict).toBe("pass");

  const { resultOf } = await readCampaign(options.dir);
  const { judgement, observations } = resultOf(countersStage);
  expect(observations.legs.map(({ card, leg, calls }) => `${card} ${leg} ${calls}`)).toEqual(
    ["0", "1"].flatMap((card) => ["A1", "B1", "B2", "A2"].map((leg) => `${card} ${leg} 20`)),
  );
  expect(judgement.gates.filter(({ mandatory }) => mandatory).map(({ id }) => id)).toEqual([
    "calls/A1-B1@0",
    "calls/A2-B2@0",
    "calls/A1-B1@1",
    "calls/A2-B2@1",
  ]);
  const savings = kernelFiguresSchema
    .parse(resultOf(kernelStage).judgement.figures)
    .cards.map(({ timing }) => timing.saving_ms.median);
  expect(judgement.figures.banked_saving_ms).toBe(Math.min(...savings));
  expect(judgement.headline).toContain("proves little");
  expect((await verifyCampaign(options.dir)).verdict).toBe("pass");
});

it("does not run after Phase A has failed", async () => {
  const { file, options } = campaign(1, 30, { counters: {} });
  await prepareCampaign(file, options);
  await freezeCampaign(file, options);
  const { record } = await runCampaign(file, options);
  expect(record.verdict).toBe("fail");
  expect(record.stages.map(({ stage }) => stage)).toEqual(["preflight", "kernel"]);
  expect((await readCampaign(options.dir)).resultOf(countersStage)).toBeUndefined();
});

it("finds in `prepare` that a mandatory gate cannot be measured", async () => {
  const { folder, file, options } = campaign(30, 1, { counters: { mandatory: ["occupancy"], calls: 4 } });
  const { verdict, headline } = (await prepareCampaign(file, options)).record;
  expect(verdict).toBe("unknown");
  expect(headline).toContain("occupancy/A1-B1@0 is mandatory; not measured");
  await expect(freezeCampaign(file, options)).rejects.toThrow();
  expect(existsSync(join(folder, "quick"))).toBe(false);
});
