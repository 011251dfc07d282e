import type {
  CounterCardPlan,
  CounterGate,
  CounterPlan,
  CountersSection,
  DeclaredLaunches,
  KernelDevice,
  KernelPlan,
} from "@lanegate/schema";
import { KernelError } from "../errors.js";
import { type CardFamily, POLICIES } from "./policy.js";

type Shapes = NonNullable<DeclaredLaunches["geometry"]>;

/** A card of Phase A, with the launches of one call of each arm where the arm's definition tells them. */
export interface CounterCard {
  readonly id: string;
  readonly device: Pick<KernelDevice, "kind" | "vendor">;
  readonly control: Shapes | null;
  readonly candidate: Shapes | null;
}

const TIMEOUT_MS = 600_000;
const NEED_A_DRIVER = ["launches", "geometry", "spills", "registers"];

function declared(own: Shapes | null, expected: NonNullable<CountersSection["expect"]>["control"]): DeclaredLaunches {
  return {
    launches: expected?.launches ?? own?.length ?? null,
    geometry: expected?.geometry === undefined ? own : [expected.geometry].flat(),
  };
}

function planCard(section: CountersSection, card: CounterCard): CounterCardPlan {
  const family: CardFamily = card.device.kind === "cpu" ? "cpu" : card.device.vendor;
  const { profiler, calls, mandatory } = POLICIES[family];
  const candidate = declared(card.candidate, section.expect?.candidate);
  // A limit that the user wrote down is meant to hold.
  const asked: CounterGate[] = [
    ...(section.mandatory ?? []),
    ...(["launches", "geometry"] as const).filter((gate) => section.expect?.candidate?.[gate] !== undefined),
    ...(section.max_registers === undefined ? [] : (["registers"] as const)),
  ];
  const byDefault = mandatory.filter((gate) => gate !== "geometry" || candidate.geometry !== null);
  return {
    card: card.id,
    family,
    profiler,
    calls: section.calls ?? calls,
    mandatory: [...new Set([...byDefault, ...asked])],
    control: declared(card.control, section.expect?.control),
    candidate,
  };
}

/** The campaign's `counters` section, with each card's defaults. */
export function planCounters(section: CountersSection, cards: readonly CounterCard[]): CounterPlan {
  return {
    schema_version: 1,
    max_rise_percent: section.max_rise_percent ?? 2,
    max_shift_points: section.max_shift_points ?? 0.5,
    max_registers: section.max_registers ?? null,
    timeout_ms: section.timeout ?? TIMEOUT_MS,
    cards: cards.map((card) => planCard(section, card)),
  };
}

/**
 * Phase B's plan for a lane. It refuses what only the candidate makes unmeasurable, because a rehearsal, having the
 * control in both arms, would not show that.
 */
export function planPhaseB(section: CountersSection, kernel: KernelPlan): CounterPlan {
  const cards = kernel.cards.map(({ id, control, candidate }) => ({
    id,
    device: candidate.device,
    control: control.launches,
    candidate: candidate.launches,
  }));
  const plan = planCounters(section, cards);
  const backends = [kernel.control.backend, kernel.candidate.backend];
  for (const { card, profiler, mandatory } of plan.cards) {
    if (profiler === "ncu" && backends.includes("opencl")) {
      refuse(
        `Nsight Compute cannot profile OpenCL, so the bytes on card ${card} cannot be measured: use the cuda backend`,
      );
    }
    const blind = mandatory.find((gate) => NEED_A_DRIVER.includes(gate));
    if (blind !== undefined && backends.includes("torch") && (profiler === "perf" || profiler === null)) {
      refuse(`\`${blind}\` is mandatory, and cannot be measured: nothing on card ${card} tells what PyTorch launches`);
    }
  }
  return plan;
}

function refuse(message: string): never {
  throw new KernelError("unavailable", "backend_unavailable", `counters: ${message}`);
}
