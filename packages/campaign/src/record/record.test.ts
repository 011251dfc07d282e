import { sha256 } from "@lanegate/host";
import { campaignRecordFaults, type Judgement } from "@lanegate/schema";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { started, writeJournal } from "../testing/journals.js";
import { recordOf } from "./record.js";

async function recordWith(record: Judgement["record"]) {
  const gates = [{ id: "exact", verdict: "pass", mandatory: true, observed: 0, threshold: 0, reason: "" } as const];
  const file = { path: "evidence/prepare-1/kernel.json", sha256: sha256("") };
  const judged = { event: "judged", stage: "kernel", mode: "rehearsal", on_behalf_of: null, file } as const;
  const judgement = { gates, headline: "", record };
  return recordOf(await writeJournal(scratchDir(), started("prepare"), { ...judged, judgement }));
}

describe("a record", () => {
  it("takes the keys that a stage fills", async () => {
    const { candidate } = await recordWith({ candidate: { candidate_moe_c_sha256: sha256("k") } });
    expect(candidate).toMatchObject({ imported: false, candidate_moe_c_sha256: sha256("k") });
  });

  it.each<Judgement["record"]>([{ fixture: { bytes: 1 } }, { candidate: { measured: true } }])(
    "is still written, and sound, if a stage gives %j",
    async (fragment) => {
      const record = await recordWith(fragment);
      expect(record.warnings).toEqual([expect.stringMatching(/kernel gave a `\w+` that was left out/)]);
      expect(campaignRecordFaults(record)).toEqual([]);
    },
  );

  it("has a fault if its verdict does not follow from its gates", async () => {
    const faults = campaignRecordFaults({ ...(await recordWith({})), verdict: "fail" });
    expect(faults).toEqual([{ path: ["verdict"], message: "is fail, but the mandatory gates give pass" }]);
  });
});
