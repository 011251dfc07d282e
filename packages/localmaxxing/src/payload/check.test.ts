import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatPath } from "@lanegate/core";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { describeWithShared } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { real, realPath, sample } from "../testing/sample.js";
import { checkPayload } from "./check.js";
import { readPayload, writePayload } from "./file.js";

const paths = (faults: { path: readonly (string | number)[] }[]) => faults.map(({ path }) => formatPath(path));

describe("checkPayload", () => {
  it.each([
    [{ promptTokens: 112.5 }, ["promptTokens"]],
    [{ tokSOut: 0, hfId: "model" }, ["hfId", "tokSOut"]],
    [{ ttftMs: undefined, tokSTotal: undefined }, ["ttftMs"]],
    [{ tokSPrefill: null }, ["tokSPrefill"]],
    [{ notes: "x".repeat(2001) }, ["notes"]],
    [{ notes: `bhk_${"a".repeat(40)}` }, ["notes"]],
    [{ hardware: { hwClass: "DISCRETE_GPU", gpuCount: "4", gpuName: "x" } }, ["hardware.gpuCount", "hardware.vramGb"]],
    [{ hardware: { hwClass: "DISCRETE_GPU", gpus: [{ vramGb: 8 }] } }, ["hardware.gpus[0].gpuName"]],
    [{ hardware: { hwClass: "CPU_ONLY", cpu: "x" } }, ["hardware.ramGb"]],
    [{ engineFlags: { specAcceptanceRate: 38.5 } }, ["engineFlags.commandSnippet", "engineFlags.specAcceptanceRate"]],
    [{ engineFlags: { commandSnippet: "vllm serve m --api-key hunter2" } }, ["engineFlags.commandSnippet"]],
    [{ engineFlags: { commandSnippet: "PASS=hunter2 s" } }, ["engineFlags.commandSnippet"]],
    [{ notes: "from redis://:hunter2@host" }, ["notes"]],
    [{ engineTimingsRaw: { a: "é".repeat(4100) } }, ["engineTimingsRaw"]],
  ])("names the path of each fault in change %#", (changes, expected) => {
    const { verdict, faults } = checkPayload({ ...sample(), ...changes });
    expect([verdict, paths(faults)]).toEqual(["fail", expected]);
  });

  it("only warns of a doubtful enum or an unknown key", () => {
    const { verdict, warnings } = checkPayload({ ...sample(), backend: "sycl", tokSout: 1 });
    expect([verdict, paths(warnings)]).toEqual(["pass", ["backend", "tokSout"]]);
    expect(warnings[1]?.message).toContain("did you mean `tokSOut`?");
  });

  it("warns of a server that was kept from ending its answers", () => {
    const { warnings } = checkPayload({ ...sample(), engineFlags: { commandSnippet: "llama-server --ignore-eos" } });
    expect(paths(warnings)).toEqual(["engineFlags.commandSnippet"]);
  });

  it("takes a model's words for no secret", () => {
    expect(checkPayload({ ...sample(), outputSample: "postgres://user:pass@db/shop" }).faults).toEqual([]);
  });

  it("takes neither prose nor a placeholder for a secret", () => {
    const engineFlags = { commandSnippet: 'HF_TOKEN="$HF_TOKEN" s --api-key EMPTY --key <key>' };
    expect(checkPayload({ ...sample(), notes: "the --api-key flag is off", engineFlags }).faults).toEqual([]);
  });

  it("never throws", () => {
    const field = fc.constantFrom("hardware", "engineFlags", "engineTimingsRaw", "hardwareCost", "notes");
    const property = fc.property(field, fc.jsonValue(), (name, value) => {
      expect(checkPayload(value).verdict).toBe("fail");
      expect(checkPayload({ ...sample(), [name]: value }).gates).toHaveLength(2);
    });
    fc.assert(property, { seed: 9 });
  });
});

it("writes over a submission, and over no saved reply", async () => {
  const dir = scratchDir();
  const path = join(dir, "submission.json");
  await expect(readPayload(dir)).rejects.toThrow("record build");
  const kept = [];
  for (const notes of ["edited", "first", "second", "second"])
    kept.push(await writePayload(path, { ...sample(), notes }));
  expect(kept).toEqual([null, `${path}.1`, `${path}.2`, null]);
  expect((await readPayload(`${path}.1`)).value).toMatchObject({ notes: "edited" });
  expect((await readPayload(dir)).value).toMatchObject({ notes: "second" });
  const reply = JSON.stringify({ id: "c1", status: "APPROVED", tokSOut: 1 });
  writeFileSync(path, reply);
  await expect(writePayload(path, sample())).rejects.toMatchObject({ code: "file_exists" });
  expect(readFileSync(path, "utf8")).toBe(reply);
});

describeWithShared("real payloads", () => {
  it.each([
    ["qwen36-int8.response-201.json", "already stored"],
    ["minimax-m27.response-201.json", "already stored"],
    ["laguna-33.895.receipt.json", "already stored"],
    ["gemma4-32k.dry-run-200.json", "reply to a dry run"],
    ["error-400-backend-and-flags.json", "an error reply"],
    ["error-404-html-body.txt", "a web page"],
    ["leaderboard-page.json", "a page of the service's runs"],
    ["list-empty-old-route.json", "a page of the service's runs"],
    ["canonical-prompts.json", "list of prompts"],
  ])("%s is named for what it is", (name, what) => expect(readPayload(realPath(name))).rejects.toThrow(what));

  it.each(["qwen36-int8.payload.json", "minimax-m27.payload.json", "laguna-33.895.queue.json"])(
    "%s passes, with no badge",
    async (name) => {
      const { faults, badgeLacks } = checkPayload((await readPayload(realPath(name))).value);
      expect(faults).toEqual([]);
      expect(badgeLacks).toContain("promptSha256 of a canonical prompt");
    },
  );

  it("a queue entry loses its audit data, and its flags get their wire names", async () => {
    const { value } = await readPayload(realPath("laguna-33.895.queue.json"));
    expect(value).toMatchObject({ engineFlags: { tensorParallel: 4, kvCacheDtype: "auto" } });
    expect(JSON.stringify(value)).not.toContain("/media/");
  });

  it("the dry run's body passes with warnings", () => {
    const { verdict, warnings } = checkPayload(real("gemma4-32k.dry-run-200.json").parsed);
    expect([verdict, paths(warnings)]).toEqual(["pass", ["engineFlags.kvCacheDtype", "engineFlags.attentionBackend"]]);
  });

  it("the verified run can earn the badge, and loses it by each rule", () => {
    const run = real("gemma4-mtp-verified.payload.json");
    const lacks = (changes: object) => checkPayload({ ...run, ...changes }).badgeLacks;
    expect(lacks({})).toEqual([]);
    expect(lacks({ promptSample: `[LocalMaxxing cache-bust nonce: 1f]\n${run.promptSample}` })).toEqual([]);
    const summed = { engineFlags: { ...run.engineFlags, specDraftTokens: 3792, specAcceptedTokens: 2307 } };
    for (const changes of [
      { promptSample: "Hi" },
      { outputSample: "" },
      { batchSize: 2 },
      { engineTimingsRaw: undefined },
      summed,
    ]) {
      expect(lacks(changes)).toHaveLength(1);
    }
  });
});

it("a run that names a draft model needs draft counters for the badge, unless it says that it does not speculate", () => {
  const lacks = (flags: object) =>
    checkPayload({ ...sample(), engineFlags: { commandSnippet: "s", ...flags } }).badgeLacks?.join();
  expect(lacks({ specModel: "org/draft" })).toContain("specDraftTokens");
  expect(lacks({ specModel: "org/draft", specDecoding: false })).not.toContain("specDraftTokens");
});
