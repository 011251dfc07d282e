import { expect } from "vitest";
import { json, lanegate } from "#testing/cli";
import { scratchDir } from "#testing/scratch";
import { scriptedClockEnv } from "#testing/scripted-clock";

export const LONG = { timeout: 600_000 };

/** Kernel workers get a made-up clock, on which the control is the slower. */
export const SLOW_CONTROL = scriptedClockEnv(/"control\W/);

export const unpassed = ({ gates }) => gates.filter(({ mandatory, verdict }) => mandatory && verdict !== "pass");

export async function runTemplate(template) {
  const cwd = scratchDir();
  const { stdout } = await lanegate(["init", "--template", template], { cwd });
  const [prepare, freeze, run] = stdout.match(/(?<=^ {2}lanegate ).*/gm).map((line) => line.split(" "));
  const where = { cwd, env: SLOW_CONTROL };
  for (const step of [prepare, freeze]) expect(await json(step, where)).toMatchObject({ code: 0, verdict: "pass" });
  return json(run, where);
}
