import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { standIn } from "#testing/localmaxxing";
import { describeWithShared } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { isSameRun } from "../submit/own-runs.js";
import { RUN, real, rival, sample } from "../testing/sample.js";
import { fetchCanonicalPrompt } from "./canonical.js";
import { serviceUrl } from "./http.js";
import { findApiKey } from "./key.js";
import { readStanding } from "./leaderboard.js";
import { describeError } from "./reply.js";
import { storedRunSchema } from "./runs.js";

describe("readStanding", () => {
  it("pages past other models, quantizations, cards, counts and concurrencies", async () => {
    const leaderboard = [
      rival("model", 900, { model: { hfId: `${RUN.hfId}-Instruct` } }),
      rival("quantization", 800, { engine: { quantization: "Q2_K" } }),
      rival("card", 700, { hardware: { ...RUN.hardware, gpuName: "Intel Arc Pro B60" } }),
      rival("count", 600, { hardware: { ...RUN.hardware, gpuCount: 8 } }),
      rival("batch", 500, { batchSize: 32 }),
      rival("streams", 400, { engineFlags: { concurrency: 4 } }),
      rival("record", 300, {
        engine: { quantization: "q4-k-m" },
        hardware: { ...RUN.hardware, gpuName: "Arc Pro B70 32GB" },
      }),
      rival("second", 200),
    ];
    const { url } = await standIn({ leaderboard, pageRows: 3 });
    expect(await readStanding(`${url}/api/`, sample())).toEqual({
      record: { id: "record", tokensPerSecond: 300, formula: null },
      otherQuantizations: ["Q2_K"],
      complete: true,
    });
  });

  it("counts identical cards that are listed one by one", async () => {
    const { url } = await standIn({ leaderboard: [rival("record", 300)] });
    const gpus = Array(4).fill({ gpuName: "Intel Arc Pro B70 32GB", vramGb: 32 });
    expect((await readStanding(url, { ...sample(), hardware: { gpus } })).record?.id).toBe("record");
  });
});

describe("fetchCanonicalPrompt", () => {
  it("refuses a text that does not match its hash", async () => {
    const service = await standIn();
    const prompt = await fetchCanonicalPrompt(service.url);
    service.prompts = [{ ...prompt, text: `${prompt.text}\n` }];
    await expect(fetchCanonicalPrompt(service.url)).rejects.toThrow("does not match its hash");
  });
});

describe("findApiKey", () => {
  it("looks where the official client does, in its order, and never quotes a damaged file", async () => {
    const HOME = scratchDir();
    const dir = join(HOME, ".config/localmaxxing");
    mkdirSync(dir, { recursive: true });
    await expect(findApiKey({ HOME })).rejects.toThrow("set LMX_API_KEY");
    writeFileSync(join(dir, "api_key"), "plain\r\n");
    expect(await findApiKey({ HOME, LOCALMAXXING_API_KEY: "other" })).toBe("plain");
    writeFileSync(join(dir, "config.json"), '\uFEFF{"apiKey": "saved"}');
    expect([await findApiKey({ HOME }), await findApiKey({ HOME, LMX_API_KEY: "set" })]).toEqual(["saved", "set"]);
    writeFileSync(join(dir, "config.json"), '{"apiKey": hunter2}');
    await expect(findApiKey({ HOME })).rejects.toThrow(/^(?!.*hunter2).*not valid JSON/);
  });
});

it("serviceUrl refuses plain HTTP to another machine", () => {
  expect(() => serviceUrl("http://service.invalid")).toThrow("unencrypted");
});

describeWithShared("real replies", () => {
  it("give the best run of one model on four cards", async () => {
    const { url } = await standIn({ leaderboard: real("leaderboard-page.json").rows });
    const category = { hfId: "vrfai/Qwen3.6-27B-FP8", quantization: "FP8", hardware: RUN.hardware };
    expect((await readStanding(url, category)).record?.tokensPerSecond).toBe(49.581893);
  });

  it.each(["qwen36-int8", "minimax-m27"])("match the payload of %s, and no other", (name) => {
    const [payload, run] = [real(`${name}.payload.json`), storedRunSchema.parse(real(`${name}.response-201.json`))];
    expect([isSameRun(payload, run), isSameRun({ ...payload, tokSOut: payload.tokSOut + 1e-6 }, run)]).toEqual([
      true,
      false,
    ]);
  });

  it("have each fault reported once", () => {
    expect(describeError(real("error-400-backend-and-flags.json")).match(/backend:|engineFlags:/g)).toEqual([
      "backend:",
      "engineFlags:",
    ]);
  });
});
