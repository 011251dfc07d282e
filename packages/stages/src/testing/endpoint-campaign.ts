import { realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram } from "@lanegate/host";
import { expect } from "vitest";
import { llamaCommand } from "#testing/llama";
import { scratchDir } from "#testing/scratch";
import { endpointStage, freezeCampaign, prepareCampaign, readCampaign, runCampaign, verifyCampaign } from "../index.js";

export const server = (model: string, more: object = {}) => ({
  command: llamaCommand(model, "{port}", "--metrics"),
  ...more,
});
export const SHORT_SUITE = ["a", "b", "c", "d", "e", "f"].map((id) => ({ id, class: id, prompt: `Say ${id}.` }));

/** The standard suite is long to prefill, so these campaigns have a short one. */
export function writeCampaign(endpoint: object, top: object = {}): { file: string; dir: string } {
  const base = scratchDir();
  writeFileSync(join(base, "suite.json"), JSON.stringify(SHORT_SUITE));
  const section = { suite: "suite.json", idle_gap: 0, max_tokens: 100, ...endpoint };
  writeFileSync(
    join(base, "campaign.json"),
    JSON.stringify({ lane: "test", profile: "quick", devices: "cpu", endpoint: section, ...top }),
  );
  return { file: join(base, "campaign.json"), dir: join(base, "work") };
}

export async function runThrough(endpoint: object, top: object = {}) {
  const { file, dir } = writeCampaign(endpoint, top);
  const prepared = await prepareCampaign(file, { dir });
  expect(prepared.state, prepared.record.headline).toBe("prepared");
  await freezeCampaign(file, { dir });
  const { record } = await runCampaign(file, { dir });
  const stage = (await readCampaign(dir)).resultOf(endpointStage);
  expect((await verifyCampaign(dir)).verdict).toBe("pass");
  return { dir, record, judgement: stage?.judgement, legs: stage?.observations.legs.map(({ name }) => name) };
}

/** The library that this llama-server loads. */
export const llamaLibrary = () => join(dirname(realpathSync(findProgram("llama-server") ?? "")), "../lib/libllama.so");
