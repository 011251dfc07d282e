import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { campaignIdentities } from "./identity/settings.js";
import { loadCampaign, type Overrides } from "./load.js";

const KERNEL = "lane: x\nkernel:\n  candidate: sharded\n";

async function load(content: string | Buffer, overrides?: Overrides, name = "campaign.yaml") {
  const file = join(scratchDir(), name);
  writeFileSync(file, content);
  return (await loadCampaign(file, overrides)).campaign;
}

describe("a campaign file", () => {
  it("defaults to the lab's profile, to disclosure and to late consumption", async () => {
    expect(await load(KERNEL)).toMatchObject({ profile: "lab", replacement: "disclose", consume: "before-candidate" });
  });

  it("is the same in YAML, in UTF-16 and in JSON with comments", async () => {
    const clean = await load(`${KERNEL}counters:\ndevices: 0\n`);
    const utf16 = Buffer.from(`\ufeff${KERNEL}counters: {}\ndevices: ["0"]`.replaceAll("\n", "\r\n"), "utf16le");
    const json = '// mine\n{"lane": "x", "devices": [0], "kernel": {"candidate": "sharded"}, "counters": {},}';
    expect(await load(utf16)).toEqual(clean);
    expect(await load(json, {}, "campaign.json")).toEqual(clean);
  });

  it.each([
    [`${KERNEL}profle: quick`, /campaign.yaml:4: profle: unknown key `profle`; did you mean `profile`/],
    [`${KERNEL}devices: [0, "0"]`, /devices: names a card twice/],
    [`${KERNEL}checks: { lint: true }`, /checks.lint: expected a command/],
    ["lane: x", /lists no stage/],
    ["lane: x\ncounters:", /:2: counters: profiles the arms of `kernel`/],
    [`${KERNEL}schema_version: 2`, /newer than this release/],
    [`${KERNEL}baseline: { tokens_per_second: 33.9 }`, /baseline.formula: is missing/],
    [`${KERNEL}checks: { ../x: ls }`, /expected a name of letters/],
    [`${KERNEL}sources: { measured: . }`, /is a key of the record's `candidate`/],
  ])("names the fault in %j", async (text, fault) => {
    await expect(load(text)).rejects.toThrow(fault);
  });

  it("takes cards with commas between, and keys with nothing after them", async () => {
    expect(await load(`${KERNEL}devices: 0, 1\nchecks:\nsources:`)).toMatchObject({ devices: ["0", "1"], checks: {} });
  });

  it("gives way to flags", async () => {
    const campaign = await load(`${KERNEL}devices: 0`, { backend: "cuda", devices: ["1", "2"] });
    expect(campaign).toMatchObject({ kernel: { backend: "cuda" }, devices: ["1", "2"] });
    await expect(load(KERNEL, { backend: "cdua" })).rejects.toThrow(/^the backend given: expected one of/);
    await expect(load("lane: x\nkv:", { backend: "cuda" })).rejects.toThrow(/no `kernel` stage/);
  });

  it("is bound without the text of its commands", async () => {
    const identities = campaignIdentities(await load(`${KERNEL}  launcher: [ssh, -l, ann]`));
    expect(identities["campaign key kernel.launcher[2]"]).toMatch(/^sha256:/);
  });
});
