import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cycle, type Device, type Launch, loadBuiltin, planBuiltin } from "@lanegate/native";
import type { Case } from "./cases.js";
import { floorLaunches } from "./floors.js";
import type { Peers } from "./peer-process.js";
import { createWorkload, inputsOf, type Workload } from "./workload.js";

export interface ArmResult {
  /** `tuned`, `control`, `sharded`, `finalize`, `triton`, or one that starts with `floor` or `torch.compile`. */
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
  time(placement: number, cycles: number): Promise<number> | number;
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
  const inputs = inputsOf(spec);
  const workloads = Array.from({ length: spec.placements }, () => createWorkload(device, spec, inputs));
  const placed = workloads.map((workload) => {
    const ours = ourCycles(device, spec, workload);
    checkAgreement(ours, workload);
    return ours;
  });
  const forPeers = { ...inputs, expected: (workloads[0] as Workload).output() };
  for (const [name, data] of Object.entries(forPeers)) writeFileSync(join(dir, name), data);

  const arms: Arm[] = [
    ...(placed[0] ?? []).map(({ cycle: _, ...arm }, index) => ({
      ...arm,
      cycleUs: [],
      time: (placement: number, cycles: number) => warmThenTime(placed[placement]?.[index]?.cycle as Cycle, cycles),
    })),
    ...(await peers.prepare(spec, dir)).map((arm, index) => ({
      ...arm,
      cycleUs: [],
      time: (placement: number, cycles: number) => peers.time(index, placement, cycles),
    })),
  ];
  const cycles = Math.min(MOST_CYCLES, Math.ceil(BLOCK_MS[backend] / (await (arms[0] as Arm).time(0, 1))));
  for (let round = 0; round < ROUNDS[backend]; round++) {
    for (const arm of round % 2 ? arms.toReversed() : arms) {
      if (backend === "cpu") await sleep(SETTLE_MS);
      arm.cycleUs.push(Number(((1000 * (await arm.time(round % spec.placements, cycles))) / cycles).toFixed(2)));
    }
  }
  const bandwidth = device.measureBandwidth();
  for (const { cycle } of placed.flat()) cycle.release();
  for (const workload of workloads) workload.release();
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
  const floors = Object.entries(floorLaunches(device, spec, workload)).map(([name, launches]) => ({
    name,
    dependent: launches[0]?.dependent ?? false,
    detail: "",
    cycle: fastestCycle(device, launches),
  }));
  return [...cycles, ...floors];
}

function checkAgreement(ours: readonly OurCycle[], workload: Workload): void {
  let first: Buffer | undefined;
  for (const { name, cycle } of ours.filter((each) => !each.name.startsWith("floor"))) {
    workload.poison();
    cycle.time(1);
    const output = Buffer.from(workload.output().buffer);
    first ??= output;
    if (!output.equals(first)) throw new Error(`${name} and tuned give different bits`);
  }
}
