import { canonicalJson } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import type { ArmRole, CorpusSpec, GatherOperation, KernelArm, KernelPlan, KernelSection } from "@lanegate/schema";
import type { Card, PreparedArm } from "../arms/backend.js";
import { findBuiltin } from "../arms/native/builtin.js";
import { BACKENDS, backendNameOf } from "../arms/registry.js";
import { KernelError } from "../errors.js";
import { ROLES } from "../roles.js";
import { locateCorpus, proveCorpus } from "../workload/corpus.js";
import { findCards, type Lane, type LaneCard, type LaneOptions, MADE, openWorkload, type Placement } from "./lane.js";
import { settingsOf } from "./settings.js";

export interface PrepareOptions extends LaneOptions {
  readonly profile: "lab" | "quick";
  /** By index, PCI address or UUID. By default the backend's first card. */
  readonly devices?: readonly string[];
  /** Whether to audit the corpus, as a campaign must. */
  readonly audit: boolean;
}

/** Finds the cards, builds both arms and makes the inputs, the quickest to fail first. It loads neither arm. */
export async function prepareLane(options: PrepareOptions): Promise<Lane> {
  const { section, profile, onProgress } = options;
  const place = usesTensors(section) ? null : await locateCorpus(options, options.cacheDir);
  const gather = place === null ? null : gatherOf(section, place.spec);
  onProgress?.({ task: "building the arms" });
  const found = await findCards(options, options.devices ?? null);
  const control = await buildArm("control", found, gather, options);
  const same = canonicalJson(section.control) === canonicalJson(section.candidate);
  const candidate = same ? control : await buildArm("candidate", found, gather, options);
  const cards = found.map((card, at) => ({
    id: card.candidate.id,
    control: control.placements[at] as Placement,
    candidate: candidate.placements[at] as Placement,
  }));

  const corpus = place !== null && options.audit ? await proveCorpus(place, options) : null;
  const routeMaps = [control, candidate].some(({ arm }) => arm.route_maps === "canonical") ? "canonical" : "any";
  const workload = await openWorkload(gather, routeMaps, options);
  const facts = {
    gather,
    control: control.arm,
    candidate: candidate.arm,
    cards: cards.map(plannedCard),
  };
  const plan: KernelPlan = {
    schema_version: 1,
    ...facts,
    ...settingsOf(section, { ...facts, workload, profile }),
    corpus,
    workload: {
      identity: workload.identity,
      tensors: [...workload.tensors],
      pre_timing_epochs: workload.preTimingEpochs,
      post_timing_epochs: workload.postTimingEpochs,
      route_maps: routeMaps,
    },
  };
  return { [MADE]: true, plan, options, workload, cards };
}

/** The same lane with another candidate, which must take the same route maps. */
export async function withCandidate(lane: Lane, candidate: KernelArm): Promise<Lane> {
  const options = { ...lane.options, section: { ...lane.options.section, candidate } };
  const found = lane.cards.map((card) => ({ control: card.control.card, candidate: card.candidate.card }));
  const { arm, placements } = await buildArm("candidate", found, lane.plan.gather, options);
  const cards = lane.cards.map((card, at) => ({ ...card, candidate: placements[at] as Placement }));
  return { ...lane, options, cards, plan: { ...lane.plan, candidate: arm, cards: cards.map(plannedCard) } };
}

function plannedCard({ id, control, candidate }: LaneCard): KernelPlan["cards"][number] {
  return { id, control: control.build, candidate: candidate.build };
}

function usesTensors(section: KernelSection): boolean {
  if (section.tensors === undefined) return false;
  const misplaced = (["op", "corpus", "scale"] as const).find((key) => section[key] !== undefined);
  if (misplaced === undefined) return true;
  throw new KernelError(
    "input",
    "invalid_workload",
    `\`${misplaced}\` is for the gather, and cannot go with \`tensors\``,
  );
}

function gatherOf(section: KernelSection, { dtype, tokens, topk, hidden, scale }: CorpusSpec): GatherOperation {
  const fused = ROLES.some((role) => findBuiltin(section[role].kernel)?.op === "gather-finalize");
  const op = section.op ?? (fused ? "gather-finalize" : "gather");
  return { op, dtype, tokens, topk, hidden, scale: section.scale ?? scale };
}

async function buildArm(
  role: ArmRole,
  cards: readonly Record<ArmRole, Card>[],
  gather: GatherOperation | null,
  options: LaneOptions,
): Promise<{ arm: KernelPlan[ArmRole]; placements: Placement[] }> {
  const arm = options.section[role];
  const backend = backendNameOf(options.section, role);
  const placements: Placement[] = [];
  const builds: PreparedArm[] = [];
  for (const { [role]: card } of cards) {
    const prepared = await BACKENDS[backend].prepare(arm, card, gather, options);
    const { identity, hashes, load, code, launches, log = "" } = prepared;
    const build = {
      device: card.device,
      identity,
      hashes,
      load,
      code_sha256: code ? sha256(code) : null,
      launches: launches ? [...launches] : null,
      compiler_log: log,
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
  const planned = {
    name: nameOf(arm, first),
    backend,
    sha256: sha256(canonicalJson({ backend, fingerprint })),
    route_maps: arm.route_maps ?? first.routeMaps ?? "any",
  };
  return { arm: planned, placements };
}

function nameOf(arm: KernelArm, { name = arm.kernel }: PreparedArm): string {
  const defines = Object.entries(arm.defines ?? {}).map((define) => define.join("="));
  return defines.length === 0 ? name : `${name} (${defines.join(", ")})`;
}
