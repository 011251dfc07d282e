import { expect } from "vitest";
import { json } from "#testing/cli";
import { scratchDir } from "#testing/scratch";

export const LONG = { timeout: 600_000 };

export const unpassed = ({ gates }) => gates.filter(({ mandatory, verdict }) => mandatory && verdict !== "pass");

export async function runTemplate(template) {
  const cwd = scratchDir();
  expect(await json(["init", "--template", template], { cwd })).toMatchObject({ code: 0 });
  for (const step of ["prepare", "freeze"]) {
    expect(await json([step, "campaign.yaml"], { cwd })).toMatchObject({ code: 0, verdict: "pass" });
  }
  return json(["run", "campaign.yaml"], { cwd });
}
