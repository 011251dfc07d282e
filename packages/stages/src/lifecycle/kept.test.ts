import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import {
  countersStage,
  endpointStage,
  kernelStage,
  kvStage,
  loadCampaign,
  readCampaign,
  verifyCampaign,
} from "../index.js";

const KEPT = join(REPO_ROOT, "fixtures/work-directories");

describe.each(readdirSync(KEPT))("the work directory that release %s wrote", (release) => {
  const dir = join(KEPT, release);

  it("verifies", async () => {
    const { verdict, gates } = await verifyCampaign(dir);
    expect(gates.filter((gate) => gate.verdict !== "pass")).toEqual([]);
    expect(verdict).toBe("pass");
  });

  it("opens whole", async () => {
    const { state, record, resultOf } = await readCampaign(dir);
    expect(state).toBe("spent");
    expect(record).toEqual(JSON.parse(readFileSync(join(dir, "record.json"), "utf8")));
    for (const stage of [kernelStage, countersStage, endpointStage, kvStage]) {
      const stored = JSON.parse(readFileSync(join(dir, `evidence/run-1/${stage.name}.json`), "utf8"));
      expect(resultOf(stage)?.observations).toEqual(stored.observations);
    }
    expect((await loadCampaign(join(dir, "campaign.yaml"))).campaign.lane).toBe(record.lane);
  });
});
