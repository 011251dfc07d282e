import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cycle, compileKernel, type Device, type Launch, loadBuiltin, planBuiltin } from "@lanegate/native";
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
  readonly hardware: string;
  readonly arms: readonly ArmResult[];
  readonly bandwidth: ReturnType<Device["measureBandwidth"]>;
}

interface Arm extends ArmResult {
  time(cycles: number): Promise<number> | number;
}

const ROUNDS = { cuda: 21, cpu: 7 };
const GRAPHS = 3;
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
  const { name, driverVersion, architecture } = device.info;
  const hardware = `${name}, ${driverVersion ?? architecture}, ${await peers.versions()}`;
  return { case: spec, hardware, bandwidth, arms: arms.map(({ time: _, ...result }) => result) };
}

function warmThenTime(cycle: Cycle, cycles: number): number {
  cycle.time(cycles);
  return cycle.time(cycles);
}

/** No arm is judged by one unlucky graph; timing.py does the same for the peers. */
function fastestCycle(device: Device, launches: readonly Launch[]): Cycle {
  if (device.info.backend === "cpu") return device.record(launches);
  const graphs = Array.from({ length: GRAPHS }, () => {
    const cycle = device.record(launches);
    const cycles = Math.min(32, Math.ceil(1 / cycle.time(1)));
    return { cycle, costMs: Math.min(cycle.time(cycles), cycle.time(cycles), cycle.time(cycles)) / cycles };
  });
  return graphs.reduce((best, graph) => (graph.costMs < best.costMs ? graph : best)).cycle;
}

type OurCycle = Omit<ArmResult, "cycleUs"> & { readonly cycle: Cycle };

function ourCycles(device: Device, spec: Case, workload: Workload): OurCycle[] {
  function build(name: string, kernelName: string, parameters?: Record<string, number>): OurCycle {
    const plan = planBuiltin(kernelName, { device: device.info, shape: spec, parameters });
    const kernel = loadBuiltin(device, plan);
    const cycle = fastestCycle(
      device,
      workload.calls.map((args) => ({ kernel, args, ...plan.geometry })),
    );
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
  const floor = fastestCycle(
    device,
    workload.calls.map(() => device.emptyLaunch()),
  );
  cycles.push({ name: "floor", dependent: false, detail: "", cycle: floor });
  return chosen.dependent ? [...cycles, dependentFloor(device, spec)] : cycles;
}

/** The least that a call with `tuned`'s geometry can do: wait, load one word, store it. */
function dependentFloor(device: Device, spec: Case): OurCycle {
  const text = `__global__ void touch(int* words) {
    asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
    words[blockIdx.x * blockDim.x + threadIdx.x] += 1;
  }`;
  const kernel = device.load(
    compileKernel({ backend: "cuda", path: "touch.cu", entry: "touch", text }).binary,
    "touch",
  );
  const { geometry } = planBuiltin("tuned", { device: device.info, shape: spec });
  const launch = { kernel, args: [device.allocate(4 * spec.tokens * spec.hidden)], ...geometry };
  return { name: "floor", dependent: true, detail: "", cycle: fastestCycle(device, Array(spec.calls).fill(launch)) };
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
