import type { Gate } from "@lanegate/core";
import type { EndpointPlan, Leg } from "@lanegate/schema";
import { accountingGate, coldGate, lengthGate, type NamedPass, servedGate } from "../decode/gates.js";
import { WINDOW_TOKENS } from "../decode/rates.js";
import { exactnessGate } from "./exactness.js";

export function passesOf(legs: readonly Leg[]): NamedPass[] {
  return legs.flatMap(({ name, pass }) => (pass === null ? [] : { name, pass }));
}

/** Did each server start, answer, and run the declared code? */
export function startGates(legs: readonly Leg[]): Gate[] {
  const failures = legs.flatMap(({ name, start_failure }) =>
    start_failure === null ? [] : `${name}, ${start_failure}`,
  );
  return [servedGate(passesOf(legs), failures), librariesGate(legs)];
}

/** What every leg must show, whatever its speed. `maxTokens` is the cap that the legs ran with. */
export function validityGates({ teacher }: EndpointPlan, legs: readonly Leg[], maxTokens: number): Gate[] {
  const passes = passesOf(legs);
  const gates = [...startGates(legs), coldGate(passes), lengthGate(passes, WINDOW_TOKENS), accountingGate(passes)];
  if (teacher === null) return gates;
  const rows = passes.map(({ name, pass }) => ({ name, rows: pass.rows }));
  return [
    ...gates,
    exactnessGate("teacher", { name: "the teacher", answers: teacher.answers }, rows, teacher.max_tokens > maxTokens),
  ];
}

function librariesGate(legs: readonly Leg[]): Gate {
  const checks = legs.flatMap(({ name, libraries }) => libraries.map((check) => ({ leg: name, ...check })));
  const loaded = checks.filter((check) => check.loaded).length;
  const gate = { id: "libraries", mandatory: checks.length > 0, observed: loaded, threshold: checks.length };
  const missing = checks.find((check) => check.loaded === false);
  if (missing !== undefined) {
    const instead = missing.others.length > 0 ? `; it mapped ${missing.others.join(", ")} instead` : "";
    return { ...gate, verdict: "fail", reason: `${missing.leg} did not load ${missing.library}${instead}` };
  }
  if (checks.length === 0) return { ...gate, verdict: "unknown", reason: "no library was declared for these legs" };
  return loaded < checks.length
    ? { ...gate, verdict: "unknown", reason: "the server's processes cannot be read from here, as in a container" }
    : { ...gate, verdict: "pass", reason: "each server had mapped the libraries declared for it" };
}
