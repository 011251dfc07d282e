import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { benchEndpoint, withServer } from "@lanegate/endpoint";
import { beforeAll, expect, it } from "vitest";
import { demoModel, describeWithLlama } from "#testing/llama";
import { scratchDir } from "#testing/scratch";
import { useOwnState } from "#testing/state";
import { prepareCampaign } from "../index.js";
import { llamaLibrary, runThrough, SHORT_SUITE, server, writeCampaign } from "../testing/endpoint-campaign.js";

useOwnState();

describeWithLlama("the endpoint stage on llama-server", () => {
  let [fast, other] = ["", ""];
  beforeAll(async () => {
    [fast, other] = await Promise.all([demoModel({ idleLayers: 8 }), demoModel({ seed: 2, idleLayers: 8 })]);
  });

  it("fails two different models on exactness, also against a teacher", async () => {
    const teacher = scratchDir();
    await withServer(server(fast), {}, ({ client }) =>
      benchEndpoint(client.url, { prompts: SHORT_SUITE, maxTokens: 120, outDir: teacher }),
    );
    const { record, judgement } = await runThrough({ control: server(fast), candidate: server(other), teacher });
    expect(judgement).toMatchObject({
      conclusion: "inexact",
      headline: expect.stringMatching(/6 of 12 answers differ; a first diverges at token \d/),
    });
    expect(record.gates.find(({ id }) => id === "exact")?.verdict).toBe("fail");
  });

  it("records a candidate that does not start, which no rehearsal loaded", async () => {
    const mark = join(scratchDir(), "mark");
    const { record, judgement } = await runThrough({
      control: server(fast),
      candidate: { command: ["sh", "-c", 'echo {port} >>"$0"; exit 7', mark] },
    });
    expect([record.verdict, judgement?.conclusion]).toEqual(["fail", "candidate_failed"]);
    expect(readFileSync(mark, "utf8")).toMatch(/^\d+\n$/);
  });

  it("finds in a smoke start that the patched library was not the one loaded", async () => {
    const build = join(scratchDir(), "build");
    mkdirSync(build);
    copyFileSync(llamaLibrary(), join(build, "libllama.so"));
    writeFileSync(join(build, "libllama.so"), "patch", { flag: "a" });
    const { file, dir } = writeCampaign({
      control: server(fast),
      candidate: server(fast, { libraries: [join(build, "libllama.so")] }),
    });
    const { state, record } = await prepareCampaign(file, { dir, smoke: true });
    expect(state).toBe("unprepared");
    expect(record.headline).toMatch(/did not load .*build\/libllama.so; it mapped .*lib\/libllama.so\S* instead/);
  });
});
