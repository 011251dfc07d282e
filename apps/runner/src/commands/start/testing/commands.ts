import { expect } from "vitest";
import { json, lanegate } from "#testing/cli";
import { scratchDir } from "#testing/scratch";

export const LONG = { timeout: 600_000 };

export const unpassed = ({ gates }) => gates.filter(({ mandatory, verdict }) => mandatory && verdict !== "pass");

export async function runTemplate(template) {
  const cwd = scratchDir();
  const { stdout } = await lanegate(["init", "--template", template], { cwd });
  const [prepare, freeze, run] = stdout.match(/(?<=^ {2}lanegate ).*/gm).map((line) => line.split(" "));
  for (const step of [prepare, freeze]) expect(await json(step, { cwd })).toMatchObject({ code: 0, verdict: "pass" });
  return json(run, { cwd });
}
