import { counted, type Gate, grouped } from "@lanegate/core";
import { requestsOf } from "../load/metrics.js";
import type { LoadPoint, LoadRequest } from "../load/point.js";
import { ARMS, type ArmName, type CompareObservations, type ComparePlan, type Turn } from "./stored.js";

interface Sent extends LoadRequest {
  readonly arm: ArmName;
  readonly point: LoadPoint;
}

function sentIn({ points }: ComparePlan, turns: readonly Turn[]): Sent[] {
  return turns.flatMap(({ arm, samples }) =>
    points.flatMap((point, at) =>
      samples[at] ? requestsOf(samples[at]).map((request) => ({ ...request, arm, point })) : [],
    ),
  );
}

export function roundsIn({ points }: ComparePlan, turns: readonly Turn[]): number {
  return Math.min(
    ...ARMS.map((arm) => turns.filter((turn) => turn.arm === arm && turn.samples.length === points.length).length),
  );
}

/** A control that fails says nothing about the candidate. */
export function servedGate(plan: ComparePlan, { turns, failure, ending }: CompareObservations): Gate {
  const rounds = counted(roundsIn(plan, turns), "round");
  const gate = { id: "served", mandatory: true, observed: failure?.cause ?? ending, threshold: null };
  if (failure !== null) {
    return {
      ...gate,
      verdict: failure.arm === "candidate" ? "fail" : "unknown",
      reason: `the ${failure.arm} ${failure.message}`,
    };
  }
  return ending === null
    ? { ...gate, verdict: "unknown", reason: `interrupted after ${rounds}; what was measured is kept` }
    : { ...gate, verdict: "pass", reason: `both servers answered every request, in ${rounds}` };
}

// A chat template's opening may be cached from any earlier request.
const TEMPLATE_TOKENS = 64;

export function coldGate(plan: ComparePlan, turns: readonly Turn[]): Gate {
  const warm = sentIn(plan, turns).filter(
    ({ cached_tokens, depth_tokens, point }) =>
      (cached_tokens ?? 0) - depth_tokens > Math.max(TEMPLATE_TOKENS, point.prompt / 2),
  );
  const gate = { id: "cold", mandatory: true, observed: warm.length, threshold: 0 };
  return warm[0] === undefined
    ? { ...gate, verdict: "pass", reason: "every prompt was new, and no server reported one as cached" }
    : {
        ...gate,
        verdict: "unknown",
        reason: `the ${warm[0].arm} took most of a new prompt from a cache, so its prefill was not measured`,
      };
}

const LEAST_DEPTH_REUSED = 0.5;

/** What a reader should know about how the figures came about. */
export function loadWarnings(plan: ComparePlan, turns: readonly Turn[]): string[] {
  const sent = sentIn(plan, turns);
  const mostUsers = Math.max(...plan.points.map(({ users }) => users));
  return ARMS.flatMap((arm) => {
    const own = sent.filter((request) => request.arm === arm);
    const often = (test: (request: Sent) => boolean): boolean => own.filter(test).length > own.length / 10;
    const first = turns.find((turn) => turn.arm === arm);
    const slots = first?.slots ?? mostUsers;
    return [
      first?.server.first_of !== undefined &&
        `lists several models, and was asked for the first, ${first.server.model}; name one to be sure`,
      plan[arm].server.command === undefined &&
        "was already up, so the intervals leave out how it varies from one start to the next",
      slots < mostUsers &&
        `serves ${counted(slots, "request")} at once, so some of ${grouped(mostUsers)} users waited in its queue`,
      often(({ cached_tokens, point }) => cached_tokens !== null && cached_tokens < LEAST_DEPTH_REUSED * point.depth) &&
        "did not keep the context in its cache, so its prefill at depth includes reading that again",
      often(({ output_tokens, point }) => output_tokens !== null && output_tokens < point.output) &&
        "ended answers early; rounds with unequal output do not count for throughput, latency or energy",
      often(({ decode_tok_s }) => decode_tok_s === null) &&
        "hid tokens or sent them in bursts, as through a buffering proxy, so some rates are unknown; measure the server itself, try a longer --output, or judge only throughput and latency",
    ].flatMap((warning) => (warning ? `the ${arm} ${warning}` : []));
  });
}
