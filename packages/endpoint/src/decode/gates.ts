import { type Gate, verdictOf } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import type { DecodePass, DecodeRow } from "@lanegate/schema";
import { ENGINES, engineOf } from "../engines/index.js";

/** A pass, and what to call it in a reason: `B1`, or `the run`. */
export interface NamedPass {
  readonly name: string;
  readonly pass: DecodePass;
}

export function rowsOf(passes: readonly NamedPass[]): { place: string; row: DecodeRow; pass: DecodePass }[] {
  return passes.flatMap(({ name, pass }) =>
    pass.rows.map((row) => ({ place: `${row.prompt_id} in ${name}`, row, pass })),
  );
}

/** The gate that explains a verdict other than pass. */
export function firstFault(gates: readonly Gate[]): Gate | undefined {
  const mandatory = gates.filter((gate) => gate.mandatory);
  return mandatory.find(({ verdict }) => verdict === "fail") ?? mandatory.find(({ verdict }) => verdict === "unknown");
}

/** How the failure of a pass begins when its user stopped it, which says nothing about the server. */
export const INTERRUPTED = "interrupted after";

export function servedGate(passes: readonly NamedPass[], startFailures: readonly string[] = []): Gate {
  const failures = [
    ...startFailures,
    ...passes.flatMap(({ name, pass }) => (pass.failure === null ? [] : `${name}, ${pass.failure}`)),
  ];
  const answered = rowsOf(passes).length;
  return {
    id: "served",
    verdict: passes.some(({ pass }) => pass.failure?.startsWith(INTERRUPTED))
      ? "unknown"
      : verdictOf(failures.length === 0),
    mandatory: true,
    observed: { answered, failures: failures.length },
    threshold: { failures: 0 },
    reason: failures[0] ?? `every request was answered (${answered})`,
  };
}

export function lengthGate(passes: readonly NamedPass[], leastTokens: number): Gate {
  const rows = rowsOf(passes);
  const counts = rows.flatMap(({ row }) => row.completion_tokens ?? []);
  const shortest = counts.length === 0 ? null : Math.min(...counts);
  const gate = { id: "answer_length", mandatory: true, observed: shortest, threshold: leastTokens };
  if (shortest !== null && shortest < leastTokens) {
    const place = rows.find(({ row }) => row.completion_tokens === shortest)?.place;
    return {
      ...gate,
      verdict: "fail",
      reason: `${place} ended after ${shortest} tokens; every answer needs ${leastTokens}`,
    };
  }
  return shortest === null || counts.length < rows.length
    ? { ...gate, verdict: "unknown", reason: "the server did not count its output tokens" }
    : { ...gate, verdict: "pass", reason: `the shortest answer has ${shortest} tokens` };
}

export function coldGate(passes: readonly NamedPass[]): Gate {
  const rows = rowsOf(passes);
  const warm = rows.filter(({ row }) => (row.cached_tokens ?? 0) > 0);
  const silent = rows.filter(({ row }) => row.cached_tokens === null);
  const unproved = silent.filter(({ pass }) => !pass.positive_control?.cached_tokens);
  const observed = { requests: rows.length, warm: warm.length, unproved: unproved.length };
  const gate = { id: "cold", mandatory: true, observed, threshold: { warm: 0, unproved: 0 } };
  const caching = passes.map(({ pass }) => engineOf(pass.server)).find(({ alwaysCaches }) => alwaysCaches);
  if (caching !== undefined && warm.length + unproved.length > 0) {
    const reason = `${caching.name} cannot be kept from reusing a prompt's prefix; that shortens the time to the first token, and leaves the decode rate alone`;
    return { ...gate, verdict: "unknown", mandatory: false, reason };
  }
  if (warm[0] !== undefined) {
    const reason = `${warm[0].place} reused ${warm[0].row.cached_tokens} cached tokens; restart the server with prefix reuse off`;
    return { ...gate, verdict: "fail", reason };
  }
  if (rows.length === 0) return { ...gate, verdict: "unknown", reason: "no request was answered" };
  if (unproved[0] !== undefined) {
    const flags = Object.values(ENGINES).flatMap(({ name, cacheReportFlag: flag }) =>
      flag ? `${flag} (${name})` : [],
    );
    const flag =
      engineOf(unproved[0].pass.server).cacheReportFlag ?? `the flag for that, such as ${flags.join(" or ")}`;
    const reason = `the server gave no cached-token count, and no hit for a repeated prompt; start it with ${flag}, and leave its prefix cache on`;
    return { ...gate, verdict: "unknown", reason };
  }
  const how = silent.length > 0 ? "; the server omits zeros, but reported a hit for a prompt repeated afterwards" : "";
  return { ...gate, verdict: "pass", reason: `none of ${rows.length} requests reused a cached token${how}` };
}

/** Other traffic slows a leg. The gate binds only where the server's counters can show it. */
export function accountingGate(passes: readonly NamedPass[]): Gate {
  const tallies = passes.map(({ name, pass: { rows, counted_tokens } }) => {
    const received = sum(rows.map((row) => row.completion_tokens ?? 0));
    const excess = counted_tokens === null ? null : counted_tokens - received;
    // Engines differ on whether the end-of-sequence token counts.
    return { name, received, counted: counted_tokens, excess, slack: rows.length };
  });
  const gate = {
    id: "accounting",
    observed: tallies.map(({ counted }) => counted),
    threshold: tallies.map(({ received }) => received),
  };
  const busy = tallies.find(({ excess, slack }) => excess !== null && excess > slack);
  if (busy !== undefined) {
    const reason = `the server generated ${busy.counted} tokens during ${busy.name}, and only ${busy.received} were ours`;
    return { ...gate, verdict: "fail", mandatory: true, reason };
  }
  return tallies.length > 0 && tallies.every(({ excess, slack }) => excess !== null && excess >= -slack)
    ? { ...gate, verdict: "pass", mandatory: true, reason: "the server generated no tokens but ours" }
    : { ...gate, verdict: "unknown", mandatory: false, reason: "no token counter at /metrics rules out other traffic" };
}
