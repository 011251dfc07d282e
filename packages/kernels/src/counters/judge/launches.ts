import { sum } from "@lanegate/core/stats";
import type { CounterLeg, DeclaredLaunches, LaunchGroup } from "@lanegate/schema";
import { ROLES } from "../../roles.js";
import { type Finding, figure, type Pair, unmeasured } from "./finding.js";

const NO_LAUNCHES = "neither the driver nor a profiler reported a launch";

export function profiledLaunches({ samples }: CounterLeg): LaunchGroup[] {
  return (samples ?? []).flatMap(({ launch }) => (launch === null ? [] : [{ ...launch, count: 1 }]));
}

export function launchCount(launches: readonly LaunchGroup[]): number {
  return sum(launches.map(({ count }) => count));
}

/** The leg's launches from the first source that knows `fact` of all of them. */
function launchesWith(leg: CounterLeg, fact: keyof LaunchGroup): LaunchGroup[] | undefined {
  const sources = [leg.driver ?? [], profiledLaunches(leg)];
  return sources.find((launches) => launches.length > 0 && launches.every((launch) => launch[fact] !== null));
}

export function judgeCalls(pair: Pair): Finding {
  const planned = pair.card.calls;
  const [control, candidate] = [pair.control.calls, pair.candidate.calls];
  if (control === null || candidate === null) return unmeasured(pair, planned, "the worker counted no calls");
  return {
    holds: control === planned && candidate === planned,
    observed: { control, candidate },
    threshold: planned,
    reason: `control ${control} calls, candidate ${candidate}, of ${planned} planned`,
  };
}

/** Each arm launches what it declared. A candidate that declared nothing launches no more than the control. */
export function judgeLaunches(pair: Pair): Finding {
  const { card } = pair;
  const threshold = { control: card.control.launches, candidate: card.candidate.launches };
  const [control, candidate] = [pair.control, pair.candidate].map((leg) => {
    const launches = launchesWith(leg, "count");
    return launches && launchCount(launches) / card.calls;
  });
  if (control === undefined || candidate === undefined) return unmeasured(pair, threshold, NO_LAUNCHES);
  const controlHolds = threshold.control === null || control === threshold.control;
  const candidateHolds = threshold.candidate === null ? candidate <= control : candidate === threshold.candidate;
  const controlRule = threshold.control === null ? "" : ` (declared ${threshold.control})`;
  const candidateRule = threshold.candidate === null ? "at most the control's" : `declared ${threshold.candidate}`;
  return {
    holds: controlHolds && candidateHolds,
    observed: { control, candidate },
    threshold,
    reason: `launches a call: control ${figure(control)}${controlRule}, candidate ${figure(candidate)} (${candidateRule})`,
  };
}

export function shapeNames(shapes: readonly Pick<LaunchGroup, "groups" | "items">[]): string {
  return [...new Set(shapes.map(({ groups, items }) => `${groups} x ${items}`))].sort().join(" and ");
}

export function judgeGeometry(pair: Pair): Finding {
  const declared = ({ geometry }: DeclaredLaunches): string | null => geometry && shapeNames(geometry);
  const threshold = { control: declared(pair.card.control), candidate: declared(pair.card.candidate) };
  const [control, candidate] = [pair.control, pair.candidate].map((leg) => {
    const launches = launchesWith(leg, "items");
    return launches && shapeNames(launches);
  });
  if (control === undefined || candidate === undefined) return unmeasured(pair, threshold, NO_LAUNCHES);

  const observed = { control, candidate };
  const wrong = ROLES.filter((arm) => ![null, observed[arm]].includes(threshold[arm]));
  const seen = `groups x items: control ${control}, candidate ${candidate}`;
  if (wrong.length > 0) {
    const declarations = wrong.map((arm) => `the ${arm} declared ${threshold[arm]}`).join(", ");
    return { holds: false, observed, threshold, reason: `${seen}; ${declarations}` };
  }
  if (threshold.candidate !== null) return { holds: true, observed, threshold, reason: `${seen}, as declared` };
  return { holds: null, observed, threshold, reason: `${seen}; counters.expect.candidate.geometry declares none` };
}

/** Only the candidate is held to a limit: curing a control's spill is a fair way to win. */
function judgeResource(pair: Pair, fact: "spill_bytes" | "registers", limit: number | null, what: string): Finding {
  const [control = null, candidate] = [pair.control, pair.candidate].map((leg) =>
    launchesWith(leg, fact)?.reduce((most, launch) => Math.max(most, launch[fact] ?? 0), 0),
  );
  if (candidate === undefined) return unmeasured(pair, limit, `neither the driver nor a profiler reported ${what}`);
  const seen = `${what}: control ${control === null ? "unknown" : figure(control)}, candidate ${figure(candidate)}`;
  const ceiling = limit ?? control;
  return {
    holds: ceiling === null ? null : candidate <= ceiling,
    observed: { control, candidate },
    threshold: ceiling,
    reason: `${seen} (at most ${limit ?? "the control's"})`,
  };
}

export function judgeSpills(pair: Pair): Finding {
  return judgeResource(pair, "spill_bytes", 0, "bytes spilled a thread");
}

export function judgeRegisters(pair: Pair): Finding {
  return judgeResource(pair, "registers", pair.plan.max_registers, "registers a thread");
}
