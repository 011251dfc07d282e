/** Single calls under conditions that a model has, and the epochs do not. */
import type { ArmRole, CardObservation, KernelTrial } from "@lanegate/schema";
import { POISON_BYTES } from "../arms/buffers.js";
import type { Sighting, Turn } from "../arms/session.js";
import { runsOnOwnCopies, takesTensors } from "../judge/arm-kinds.js";
import { discrepancyOf } from "../judge/compare.js";
import { SETUP_TIMEOUT_MS } from "../protocol/worker-process.js";
import type { Sample } from "../workload/examiner.js";
import { IN_PLACE } from "../workload/tensors.js";
import type { Pair } from "./pair.js";

type Probes = NonNullable<CardObservation["probes"]>;

const ONE_CALL = { calls: [0], cycles: 1, mode: "eager", poison: POISON_BYTES[0] } as const satisfies Turn;
const WEIGHTS_SEED = 1;
const FENCES = { after: "ended at", before: "began after" } as const;

const PROBES = { threads, weights, fences, layouts } satisfies Record<string, (pair: Pair) => Promise<Probes>>;
type Probe = keyof typeof PROBES;
export const EVERY_PROBE = Object.keys(PROBES) as Probe[];

export async function runProbes(pair: Pair, probes: readonly Probe[]): Promise<void> {
  if (pair.lane.plan.shortcuts === undefined) return;
  for (const [at, probe] of probes.entries()) {
    pair.report("looking for shortcuts", at, probes.length);
    pair.notes.probes = { ...pair.notes.probes, ...(await PROBES[probe](pair)) };
  }
}

async function threads(pair: Pair): Promise<Probes> {
  pair.when = "while its threads were watched";
  const rests = async (role: ArmRole): Promise<boolean> =>
    (await pair.arm(role).worker.ask([{ do: "settle" }], [], SETUP_TIMEOUT_MS)).results[0].rested;
  const candidate = await rests("candidate");
  return {
    rested: { candidate, ...(!candidate && pair.roles.includes("control") && { control: await rests("control") }) },
  };
}

/** In new memory, as the next layer of a model would give them. */
async function weights(pair: Pair): Promise<Probes> {
  if (pair.lane.plan.shortcuts?.weights.length === 0) return {};
  pair.when = "with other weights";
  const sample = await pair.sample({ kind: "reweighted", number: WEIGHTS_SEED });
  const seen = await callEach(pair, sample, ONE_CALL);
  const { pre_timing_epochs, post_timing_epochs } = pair.lane.plan.workload;
  return { weights: await pair.trial("post_timing", pre_timing_epochs + post_timing_epochs, [sample], seen, []) };
}

async function fences(pair: Pair): Promise<Probes> {
  const { plan } = pair.lane;
  if (plan.shortcuts?.padded || plan.candidate.backend === "opencl" || runsOnOwnCopies(plan, "candidate")) return {};
  const [candidate, sample] = [pair.arm("candidate"), await pair.sample({ kind: "timing", number: 0 })];
  for (const side of ["after", "before"] as const) {
    pair.when = `when each tensor ${FENCES[side]} unreadable memory, which shows a read outside it (\`padded: true\` allows one)`;
    if (!(await candidate.stage([sample], [], side))) return {};
    await candidate.take({ ...ONE_CALL, unseen: true });
  }
  return { fenced: true };
}

async function layouts(pair: Pair): Promise<Probes> {
  const { plan, options } = pair.lane;
  const { tensors } = plan.workload;
  // A kernel that misread the gaps as indices would crash, so only floats are moved.
  const names = tensors
    .filter(({ role, dtype, constant, strides }) => role === "input" && /float/.test(dtype) && !constant && !strides)
    .filter(({ shape }) => shape.filter((extent) => extent > 1).length > 1)
    .filter(({ name }) => !tensors.some((each) => each.name === name + IN_PLACE))
    .map(({ name }) => name);
  // torch.compile would start again for each layout.
  const isDear = pair.roles.some((role) => options.section[role].compile) && !plan.shortcuts?.strided;
  if (names.length === 0 || !takesTensors(plan, "candidate") || isDear) return {};
  const sample = await pair.sample({ kind: "timing", number: 0 });
  const found: NonNullable<Probes["layouts"]> = [];
  for (const layout of ["sliced", "transposed"] as const) {
    pair.when = `on ${layout} inputs`;
    const seen = await callEach(pair, sample, { ...ONE_CALL, strided: { layout, names } });
    // A control that takes no such inputs still tells the answer.
    if (seen.control[0]?.refusal !== undefined) seen.control = [await pair.arm("control").take(ONE_CALL)];
    const refusal = seen.candidate[0]?.refusal ?? null;
    const trial: KernelTrial = await pair.trial(null, 0, [sample], seen, []);
    found.push({ layout, trial, refusal });
    if (refusal !== null || discrepancyOf(trial, "candidate", plan.exactness) !== null) break;
  }
  return { layouts: found };
}

async function callEach(pair: Pair, sample: Sample, turn: Turn): Promise<Record<ArmRole, Sighting[]>> {
  const seen: Record<ArmRole, Sighting[]> = { control: [], candidate: [] };
  for (const role of pair.roles) {
    await pair.arm(role).stage([sample]);
    const strided = takesTensors(pair.lane.plan, role) ? turn.strided : undefined;
    seen[role].push(await pair.arm(role).take({ ...turn, strided }));
  }
  return seen;
}
