import { argument, checkArguments, counted } from "@lanegate/core";
import type {
  ArmRole,
  CounterCardPlan,
  CounterGate,
  CounterPlan,
  CountersSection,
  DeclaredLaunches,
  KernelDevice,
  KernelPlan,
} from "@lanegate/schema";
import { planArgument } from "../arguments.js";
import { KernelError } from "../errors.js";
import { ROLES } from "../roles.js";
import { shapeNames } from "./judge/launches.js";
import { type CardFamily, LACKING, OF_THE_DRIVER, POLICIES } from "./policy.js";

type Shapes = NonNullable<DeclaredLaunches["geometry"]>;
type Expectation = NonNullable<CountersSection["expect"]>["control"];

/** A card of Phase A, with the launches of one call of each arm where the arm's definition tells them. */
export interface CounterCard {
  readonly id: string;
  readonly device: Pick<KernelDevice, "kind" | "vendor"> & { readonly name?: string };
  readonly usesOpencl?: boolean;
  readonly control: Shapes | null;
  readonly candidate: Shapes | null;
}

const TIMEOUT_MS = 600_000;

function declared(own: Shapes | null, expected: Expectation): DeclaredLaunches {
  return {
    launches: expected?.launches ?? own?.length ?? null,
    geometry: expected?.geometry === undefined ? own : [expected.geometry].flat(),
  };
}

function planCard(section: CountersSection, card: CounterCard): CounterCardPlan {
  const family: CardFamily = card.device.kind === "cpu" ? "cpu" : card.device.vendor;
  const { calls, mandatory } = POLICIES[family];
  // unitrace counts a launch's events on Level Zero alone.
  const profiler = family === "intel" && card.usesOpencl ? null : POLICIES[family].profiler;
  const canMeasure = (gate: CounterGate): boolean =>
    profiler === null
      ? gate === "calls" || OF_THE_DRIVER.includes(gate)
      : !LACKING.some((lack) => lack.gate === gate && lack.name.test(card.device.name ?? ""));
  const candidate = declared(card.candidate, section.expect?.candidate);
  // A limit that the user wrote down is meant to hold.
  const asked: CounterGate[] = [
    ...(section.mandatory ?? []),
    ...(["launches", "geometry"] as const).filter((gate) => section.expect?.candidate?.[gate] !== undefined),
    ...(section.max_registers === undefined ? [] : (["registers"] as const)),
  ];
  const byDefault = mandatory.filter(canMeasure).filter((gate) => gate !== "geometry" || candidate.geometry !== null);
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
    schema_version: 2,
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
  checkArguments("planPhaseB", { section: [argument.object, section], kernel: [planArgument, kernel] });
  const backends = [kernel.control.backend, kernel.candidate.backend];
  const cards = kernel.cards.map(({ id, control, candidate }) => ({
    id,
    device: candidate.device,
    usesOpencl: backends.includes("opencl"),
    control: control.launches,
    candidate: candidate.launches,
  }));
  for (const card of cards) for (const role of ROLES) requireConsistent(role, card[role], section.expect?.[role]);
  const plan = planCounters(section, cards);
  for (const { card, profiler, mandatory } of plan.cards) {
    if (profiler === "ncu" && backends.includes("opencl")) {
      refuse(
        `Nsight Compute cannot profile OpenCL, so the bytes on card ${card} cannot be measured: use the cuda backend`,
      );
    }
    const blind = mandatory.find((gate) => OF_THE_DRIVER.includes(gate));
    if (blind !== undefined && backends.includes("torch") && (profiler === "perf" || profiler === null)) {
      refuse(`\`${blind}\` is mandatory, and cannot be measured: nothing on card ${card} tells what PyTorch launches`);
    }
  }
  return plan;
}

/** An expectation that the arm's own definition rules out would fail for certain, and only once the run is spent. */
function requireConsistent(role: ArmRole, own: Shapes | null, expected: Expectation): void {
  const contradict = (key: string, is: string | number, but: string): never => {
    throw new KernelError("input", "invalid_arm", `counters.expect.${role}.${key} is ${is}, but ${but}`);
  };
  const { launches, geometry } = declared(own, expected);
  if (own !== null && launches !== null && launches !== own.length)
    contradict("launches", launches, `the ${role} launches ${counted(own.length, "kernel")} a call`);
  if (geometry === null) return;
  if (own !== null && shapeNames(geometry) !== shapeNames(own))
    contradict("geometry", shapeNames(geometry), `the ${role} launches ${shapeNames(own)} (groups x items)`);
  const shapes = new Set(geometry.map((shape) => shapeNames([shape]))).size;
  if (launches !== null && launches < shapes) contradict("launches", launches, `its geometry has ${shapes} shapes`);
}

function refuse(message: string): never {
  throw new KernelError("unavailable", "backend_unavailable", `counters: ${message}`);
}
