import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { campaignStatus, loadCampaign, readCampaign, verifyCampaign } from "../index.js";

const KEPT = join(REPO_ROOT, "fixtures/work-directories");
const stored = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

/** What each ended as, by the end of its name. The others passed. */
const ENDINGS = {
  slower: ["fail", "slower"],
  inexact: ["fail", "inexact"],
  killed: ["unknown", "unmeasured"],
  classified: ["unknown", "unmeasured"],
};

describe.each(readdirSync(KEPT))("the kept work directory %s", (name) => {
  const [verdict, conclusion] = ENDINGS[name.split("-").at(-1)] ?? ["pass", "faster"];

  /** A copy, since classifying a kill writes. */
  async function opened() {
    const dir = join(scratchDir(), name);
    cpSync(join(KEPT, name), dir, { recursive: true });
    const options = { ledgerDir: scratchDir() };
    await campaignStatus(dir, options);
    return { dir, options };
  }

  it("verifies", async () => {
    const { dir, options } = await opened();
    const { verdict: intact, gates, record } = await verifyCampaign(dir, options);
    expect(gates.filter((gate) => gate.verdict !== "pass")).toEqual([]);
    expect([intact, record.verdict, record.decision.component_conclusion]).toEqual(["pass", verdict, conclusion]);
  });

  it("opens whole", async () => {
    const { dir, options } = await opened();
    const { state, record, stages } = await readCampaign(dir, options);
    expect(state).toBe("spent");
    expect(record).toEqual(stored(dir, "record.json"));
    const ofTheRun = stages.filter(({ mode }) => mode === "run");
    expect(ofTheRun.length > 0).toBe(
      ["kernel", "compare"].some((each) => existsSync(join(dir, `evidence/run-1/${each}.json`))),
    );
    for (const stage of ofTheRun) {
      expect(stage.observations).toMatchObject(stored(dir, `evidence/run-1/${stage.name}.json`).observations);
    }
    expect((await loadCampaign(join(dir, "campaign.yaml"))).campaign.lane).toBe(record.lane);
  });
});
