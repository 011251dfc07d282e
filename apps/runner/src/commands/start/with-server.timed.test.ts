import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { json, lanegate } from "#testing/cli";
import { describeWithLlama } from "#testing/llama";
import { STAND_IN_KEY, standIn } from "#testing/localmaxxing";
import { scratchDir } from "#testing/scratch";
import { LONG, SLOW_CONTROL, unpassed } from "./testing/commands.js";

describeWithLlama("demos with a server", () => {
  it("takes one file through every stage, to a record that is submitted once", LONG, async () => {
    const dir = scratchDir();
    const outcome = await json(["demo", "full", "--dir", dir], { env: SLOW_CONTROL });
    expect(
      unpassed(outcome)
        .map(({ id, reason }) => `${id}: ${reason}`)
        .join(),
    ).toBe("");
    expect(outcome).toMatchObject({ code: 0, caveat: expect.stringContaining("separate examples") });
    expect(outcome.record.smoke_starts).toContainEqual(expect.objectContaining({ stage: "kv" }));
    expect(outcome.record.stages.map(({ stage }) => stage)).toEqual([
      "preflight",
      "kernel",
      "counters",
      "endpoint",
      "kv",
    ]);
    expect(readFileSync(outcome.report.markdown, "utf8").match(/(?<=^### ).*/gm)).toEqual(
      expect.arrayContaining(["Paired block times", "Corpus", "Counters", "Decode speed", "KV cache", "Identities"]),
    );

    const submission = join(dir, "submission.json");
    expect(await json(["record", "check", submission])).toMatchObject({ code: 0 });
    const service = await standIn();
    const submit = ["record", "submit", submission, "--api-url", service.url, "--yes"];
    expect(await json(submit, { env: { LMX_API_KEY: STAND_IN_KEY } })).toMatchObject({ code: 0 });
    expect(service.runs).toHaveLength(1);
    expect(await json(["verify", dir])).toMatchObject({ code: 0 });
  });

  // Its run is the endpoint stage of the demo above.
  it("rehearses the record template as written", LONG, async () => {
    const cwd = scratchDir();
    await lanegate(["init", "--template", "record"], { cwd });
    expect(await json(["prepare", "campaign.yaml", "--smoke"], { cwd })).toMatchObject({ code: 0, verdict: "pass" });
  });
});
