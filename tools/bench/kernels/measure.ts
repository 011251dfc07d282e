import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cycle, type Device, loadBuiltin, planBuiltin } from "@lanegate/native";
import type { Case } from "./cases.js";
import type { Peers } from "./peer-process.js";
import { createWorkload, type Workload } from "./workload.js";

export interface ArmResult {
  /** `tuned`, `control`, `sharded`, `finalize`, `floor`, `triton`, or one that starts with `torch.compile`. */
  readonly name: string;
  /** Whether it uses programmatic dependent launch. */
  readonly dependent: boolean;
  readonly detail: string;
  /** Microseconds per cycle, one for each round. */
  readonly cycleUs: number[];
}

export interface CaseResult {
  readonly case: Case;
  readonly arms: readonly ArmResult[];
  readonly bandwidth: ReturnType<Device["measureBandwidth"]>;
}

interface Arm extends ArmResult {
  time(cycles: number): Promise<number> | number;
}

const ROUNDS = { cuda: 21, cpu: 7 };
const MOST_CYCLES = 64;
const BLOCK_MS = { cuda: 4, cpu: 20 };
/** OpenMP's threads spin for a while after their work. */
const SETTLE_MS = 30;

/** Times every arm of one case on equal inputs, in turn, with the order reversed each round. */
export async function measureCase(device: Device, spec: Case, peers: Peers, dir: string): Promise<CaseResult> {
  const backend = spec.threads === null ? "cuda" : "cpu";
  const workload = createWorkload(device, spec, dir);
  const ours = ourCycles(device, spec, workload);
  checkAgreement(ours, workload);
  writeFileSync(join(dir, "expected"), workload.output());

  const arms: Arm[] = [
    ...ours.map(({ cycle, ...arm }) => ({
      ...arm,
      cycleUs: [],
      time: (cycles: number) => warmThenTime(cycle, cycles),
    })),
    ...(await peers.prepare(spec, dir)).map((arm) => ({
      ...arm,
      cycleUs: [],
      time: (cycles: number) => peers.time(arm.name + (arm.dependent ? "+dependent" : ""), cycles),
    })),
  ];
  const cycles = Math.min(MOST_CYCLES, Math.ceil(BLOCK_MS[backend] / (await (arms[0] as Arm).time(1))));
  for (let round = 0; round < ROUNDS[backend]; round++) {
    for (const arm of round % 2 ? arms.toReversed() : arms) {
      if (backend === "cpu") await sleep(SETTLE_MS);
      arm.cycleUs.push(Number(((1000 * (await arm.time(cycles))) / cycles).toFixed(2)));
    }
  }
  const bandwidth = device.measureBandwidth();
  for (const { cycle } of ours) cycle.release();
  workload.release();
  return { case: spec, bandwidth, arms: arms.map(({ time: _, ...result }) => result) };
}

function warmThenTime(cycle: Cycle, cycles: number): number {
  cycle.time(cycles);
  return cycle.time(cycles);
}

type OurCycle = Omit<ArmResult, "cycleUs"> & { readonly cycle: Cycle };

function ourCycles(device: Device, spec: Case, workload: Workload): OurCycle[] {
  function build(name: string, kernelName: string, parameters?: Record<string, number>): OurCycle {
    const plan = planBuiltin(kernelName, { device: device.info, shape: spec, parameters });
    const kernel = loadBuiltin(device, plan);
    const cycle = device.record(workload.calls.map((args) => ({ kernel, args, ...plan.geometry })));
    const detail = Object.entries(plan.parameters).map(([key, value]) => `${key}=${value}`);
    return { name, dependent: plan.geometry.dependent ?? false, detail: detail.join(" "), cycle };
  }
  const isGather = spec.op === "gather";
  const tuned = isGather ? "tuned" : "tuned-finalize";
  const chosen = build("tuned", tuned);
  // The peers are told when the map is canonical. Ours only guesses so, and stays exact on any map.
  const plain = { dependent: 0, guess_canonical: Number(spec.map === "canonical") };
  const cycles = [chosen, ...(chosen.dependent ? [build("tuned", tuned, plain)] : [])];
  const others = !isGather ? ["finalize"] : spec.group === "shapes" ? ["control"] : ["control", "sharded"];
  cycles.push(...others.map((name) => build(name, name)));
  if (spec.group !== "laguna") return cycles;
  const floor = device.record(workload.calls.map(() => device.emptyLaunch()));
  return [...cycles, { name: "floor", dependent: false, detail: "", cycle: floor }];
}

function checkAgreement(ours: readonly OurCycle[], workload: Workload): void {
  let first: Buffer | undefined;
  for (const { name, cycle } of ours.filter((each) => each.name !== "floor")) {
    workload.poison();
    cycle.time(1);
    const output = Buffer.from(workload.output().buffer);
    first ??= output;
    if (!output.equals(first)) throw new Error(`${name} and tuned give different bits`);
  }
}
