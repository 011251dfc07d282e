import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { verdictOf } from "@lanegate/core";
import { sha256File } from "@lanegate/host";
import { reportCampaign } from "@lanegate/report";
import { campaignJsonSchema, validateValue } from "@lanegate/schema";
import { beforeAll, describe, expect, it } from "vitest";
import { z } from "zod";
import { scratchDir } from "#testing/scratch";
import { useOwnState } from "#testing/state";
import {
  type CampaignStatus,
  campaignSections,
  examineMachine,
  freezeCampaign,
  prepareCampaign,
  readCampaign,
  runCampaign,
  verifyCampaign,
} from "../index.js";

useOwnState();

const words = {
  name: "words",
  judgeVersion: 1,
  sectionSchema: z.strictObject({ file: z.string(), most: z.int().default(3) }).describe("Is the file short?"),
  planSchema: z.object({ most: z.int() }),
  observationsSchema: z.object({ words: z.array(z.string()) }),
  plan: async ({ section }) => ({ plan: { most: section.most }, candidate: null }),
  identify: async (_plan, { section, baseDir }) => ({ file: await sha256File(join(baseDir, section.file)) }),
  async observe(_plan, { section, baseDir, mode, beforeCandidate }) {
    if (mode === "rehearsal") return { words: [] };
    await beforeCandidate();
    return { words: readFileSync(join(baseDir, section.file), "utf8").split(" ") };
  },
  judge: ({ most }, { words: { length } }) => ({
    gates: [
      {
        id: "short",
        verdict: verdictOf(length <= most),
        mandatory: true,
        observed: length,
        threshold: most,
        reason: "counted",
      },
    ],
    headline: `${length} words`,
  }),
  report: ({ observations }) => [{ kind: "list", items: observations.words }],
  doctor: async () => [{ group: "compilers", name: "a dictionary", found: false, detail: "Buy one." }],
};
const stages = [words];

function campaignWith(section) {
  const home = scratchDir();
  writeFileSync(join(home, "text.txt"), "<b>bold</b> claim");
  writeFileSync(
    join(home, "campaign.yaml"),
    `lane: brevity\nprofile: quick\npreflight: { idle: 10ms }\nwords: ${section}\n`,
  );
  return join(home, "campaign.yaml");
}

describe("a stage from outside", () => {
  let status: CampaignStatus;
  beforeAll(async () => {
    const file = campaignWith("{ file: text.txt }");
    await prepareCampaign(file, { stages });
    await freezeCampaign(file, { stages });
    status = await runCampaign(file, { stages });
  });

  it("runs, verifies and reports", async () => {
    expect(status.record).toMatchObject({ verdict: "pass", headline: "2 words" });
    expect(await verifyCampaign(status.dir, { stages })).toMatchObject({ verdict: "pass" });
    const { html } = reportCampaign(await readCampaign(status.dir, { stages, verify: true }));
    expect(html).toMatch(/<li>&(lt|#60);b&(gt|#62);bold/);
  });

  it("is recomputed by its own judge", async () => {
    const stricter = { ...words, judge: (_plan, seen) => words.judge({ most: 1 }, seen) };
    expect(await verifyCampaign(status.dir, { stages: [stricter] })).toMatchObject({ verdict: "fail" });
  });

  it("is unknown to a `verify` that was not given it, and the report says so", async () => {
    const { verdict, gates } = await verifyCampaign(status.dir);
    expect(verdict).toBe("unknown");
    expect(gates.filter((gate) => gate.verdict !== "pass")).toMatchObject([
      { id: "gates", reason: expect.stringContaining("words") },
    ]);
    expect(reportCampaign(await readCampaign(status.dir, { verify: true })).markdown).toContain(
      "words is not known here",
    );
  });

  it("has its section checked, by line", async () => {
    await expect(prepareCampaign(campaignWith("{ file: a, mots: 1 }"), { stages })).rejects.toThrow(
      /:4: words.mots: .*did you mean `most`/,
    );
    await expect(prepareCampaign(campaignWith("{ file: a }"))).rejects.toThrow("unknown key `words`");
    const sections = campaignSections({ stages });
    expect(validateValue({ lane: "a", words: { file: "a" } }, sections).faults).toEqual([]);
    expect(campaignJsonSchema(sections).properties.words.description).toBe("Is the file short?");
  });

  it("adds its lines to the doctor's", async () => {
    expect(await examineMachine({ stages })).toContainEqual(expect.objectContaining({ name: "a dictionary" }));
  });

  it.each([
    [{ ...words, name: "kernel" }, "named `kernel` already"],
    [{ ...words, name: "lane" }, "has that key already"],
    [{ ...words, name: "../up" }, "use small letters"],
    [{ ...words, judge: undefined }, "has no judge"],
  ])("is refused when it cannot work: %#", async (stage, message) => {
    await expect(prepareCampaign(campaignWith("{ file: a }"), { stages: [stage] })).rejects.toThrow(message);
  });
});
