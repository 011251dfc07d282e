import { expect } from "vitest";
import { lanegate } from "#testing/cli";
import { scratchDir } from "#testing/scratch";

export const LONG = { timeout: 600_000 };

export async function json(args, options) {
  const result = await lanegate([...args, "--json"], options);
  return { code: result.code, ...JSON.parse(result.stdout) };
}

export const unpassed = ({ gates }) => gates.filter(({ mandatory, verdict }) => mandatory && verdict !== "pass");

export async function runTemplate(template) {
  const cwd = scratchDir();
  expect(await json(["init", "--template", template], { cwd })).toMatchObject({ code: 0 });
  for (const step of ["prepare", "freeze"]) {
    expect(await json([step, "campaign.yaml"], { cwd })).toMatchObject({ code: 0, verdict: "pass" });
  }
  return json(["run", "campaign.yaml"], { cwd });
}
