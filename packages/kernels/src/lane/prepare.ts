import { canonicalJson, checkArguments } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import type { ArmRole, KernelArm, KernelPlan, RouteMaps } from "@lanegate/schema";
import { laneOptionsArgument } from "../arguments.js";
import type { Card, PreparedArm } from "../arms/backend.js";
import { pinLibraries } from "../arms/libraries/pin.js";
import { BACKENDS, backendNameOf } from "../arms/registry.js";
import { inWorkshop } from "../arms/workshop.js";
import type { PlannedCase } from "../operation/operation.js";
import { readProblem } from "../operation/problem/readers.js";
import { operationOf, signatureOf } from "../operation/registry.js";
import type { Signature } from "../operation/signature.js";
import type { Workload } from "../workload/workload.js";
import { findCards, stockWorkshop } from "./cards.js";
import { type Lane, type LaneCard, type LaneOptions, MADE, type Placement } from "./lane.js";
import type { CodeStore } from "./parts.js";
import { settingsOf } from "./settings.js";

type Cards = readonly Record<ArmRole, Card>[];

export interface PrepareOptions extends LaneOptions {
  readonly profile: "lab" | "quick";
  /** By index, PCI address or UUID. By default the backend's first card. */
  readonly devices?: readonly string[];
  /** Whether to audit the corpus, as a campaign must. */
  readonly audit: boolean;
}

/** Finds the cards, builds both arms and makes the inputs, the quickest to fail first. It loads neither arm. */
export async function prepareLane(options: PrepareOptions): Promise<Lane> {
  checkArguments("prepareLane", { options: [laneOptionsArgument, options] });
  return { ...(await inWorkshop(options, prepare)), options };
}

async function prepare(options: PrepareOptions): Promise<Lane> {
  const { section, profile, onProgress, workshop } = options;
  const operation = operationOf(section);
  stockWorkshop(options, []);
  let finding: Promise<Cards> | undefined;
  const find = (): Promise<Cards> => {
    finding ??= findCards(options, options.devices ?? null).then((found) => {
      if (found[0]) workshop?.aim(found[0].candidate);
      return found;
    });
    return finding;
  };
  const code: CodeStore = new Map();
  const described = await operation.describe(options, async () => (await find())[0]?.candidate as Card, code);
  const { signature, problem } = described;
  onProgress?.({ task: "building the arms" });
  const found = await find();
  const control = await buildArm("control", found, signature, options);
  const same = canonicalJson(section.control) === canonicalJson(section.candidate);
  const candidate = same ? control : await buildArm("candidate", found, signature, options);
  const cards = found.map((card, at) => ({
    id: card.candidate.id,
    control: control.placements[at] as Placement,
    candidate: candidate.placements[at] as Placement,
  }));

  const corpus = (options.audit ? await described.audit?.() : null) ?? null;
  const routeMaps = [control, candidate].some(({ arm }) => arm.route_maps === "canonical") ? "canonical" : "any";
  const workloads = await described.open(routeMaps);
  const facts = {
    gather: signature.gather,
    control: control.arm,
    candidate: candidate.arm,
    cards: cards.map(plannedCard),
  };
  const cases = workloads.map((workload) => ({
    ...settingsOf(section, { ...facts, workload, workloads, profile }),
    workload: plannedWorkload(workload, routeMaps),
  }));
  const first = cases[0] as (typeof cases)[number];
  const planned = problem?.cases.map((each, at): PlannedCase => {
    const { workload, timing } = cases[at] ?? first;
    return { ...each, workload, timing };
  });
  const plan: KernelPlan = {
    schema_version: 2,
    ...facts,
    ...first,
    corpus,
    shortcuts: {
      weights: [...(workloads[0]?.weights ?? [])],
      fixed: [...new Set(workloads.flatMap(({ fixed = [] }) => fixed))],
      strided: section.strided ?? false,
      padded: section.padded ?? false,
    },
    ...(problem && planned && { problem: { ...problem, cases: planned } }),
  };
  return { [MADE]: true, plan, options, workloads, code, cards };
}

function plannedWorkload(workload: Workload, routeMaps: RouteMaps): KernelPlan["workload"] {
  return {
    identity: workload.identity,
    tensors: [...workload.tensors],
    pre_timing_epochs: workload.preTimingEpochs,
    post_timing_epochs: workload.postTimingEpochs,
    route_maps: routeMaps,
  };
}

/** The same lane with another candidate, which must take the same route maps. */
export async function withCandidate(lane: Lane, candidate: KernelArm): Promise<Lane> {
  const options = { ...lane.options, section: { ...lane.options.section, candidate } };
  const found = lane.cards.map((card) => ({ control: card.control.card, candidate: card.candidate.card }));
  const { arm, placements } = await buildArm("candidate", found, signatureOf(lane.plan), options);
  const cards = lane.cards.map((card, at) => ({ ...card, candidate: placements[at] as Placement }));
  return { ...lane, options, cards, plan: { ...lane.plan, candidate: arm, cards: cards.map(plannedCard) } };
}

function plannedCard({ id, control, candidate }: LaneCard): KernelPlan["cards"][number] {
  return { id, control: control.build, candidate: candidate.build };
}

async function buildArm(
  role: ArmRole,
  cards: Cards,
  signature: Signature,
  options: LaneOptions,
): Promise<{ arm: KernelPlan[ArmRole]; placements: Placement[] }> {
  const arm = options.section[role];
  const backend = backendNameOf(options.section, role);
  const placements: Placement[] = [];
  const builds: PreparedArm[] = [];
  // The judge loads these, and so may an arm that lies in the problem's file.
  const ofProblem =
    options.section.problem === undefined ? {} : await pinLibraries(await readProblem(options), {}, options.baseDir);
  let libraries: Record<string, string> = {};
  for (const { [role]: card } of cards) {
    const prepared = await BACKENDS[backend].prepare(arm, card, signature, options);
    const { identity, hashes, load, code, launches, log = "", warnings = [], graphs = true } = prepared;
    libraries = await pinLibraries(prepared, arm, options.baseDir);
    const build = {
      device: { ...card.device, graphs: card.device.graphs && graphs },
      identity: { ...identity, ...ofProblem, ...libraries },
      hashes,
      load,
      code_sha256: code ? sha256(code) : null,
      launches: launches ? [...launches] : null,
      compiler_log: log,
      ...(warnings.length > 0 && { warnings: [...warnings] }),
    };
    builds.push(prepared);
    placements.push({ card, build, code: code ?? new Uint8Array(0), env: arm.env ?? {} });
  }
  const first = builds[0] as PreparedArm;
  const fingerprint = first.fingerprint ?? {
    hashes: Object.values(first.hashes).sort(),
    function: arm.kernel.replace(/^.*\//, ""),
    defines: arm.defines ?? {},
  };
  const loads = Object.values(libraries).sort();
  const planned = {
    name: nameOf(arm, first),
    backend,
    sha256: sha256(canonicalJson({ backend, fingerprint, ...(loads.length > 0 && { libraries: loads }) })),
    route_maps: arm.route_maps ?? first.routeMaps ?? "any",
  };
  return { arm: planned, placements };
}

function nameOf(arm: KernelArm, { name = arm.kernel }: PreparedArm): string {
  const defines = Object.entries(arm.defines ?? {}).map((define) => define.join("="));
  return defines.length === 0 ? name : `${name} (${defines.join(", ")})`;
}
