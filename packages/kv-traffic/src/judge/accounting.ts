import { counted, faultText, grouped } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import { type KvReceipt, kvAnalysisFaults } from "@lanegate/schema";
import { type Count, sumOfAll } from "../counts.js";
import { type Case, type Finding, listed, type StageCase } from "./case.js";

/** Did the server see this traffic and no other, in one process? Foreign traffic is detected, never subtracted. */
export function accounting(facts: Case): Finding {
  const { stages, run } = facts;
  const sent = sum(stages.map((stage) => stage.sent?.length ?? stage.start_ids.length));
  const faults = accountingFaults(facts);
  const observed = {
    requests: sent,
    seen: sumOfAll(stages.map(({ telemetry }) => telemetry.requests)),
    faults: faults.length,
  };
  const finding = (verdict: Finding["verdict"], reason: string): Finding => ({
    verdict,
    reason,
    observed,
    threshold: { faults: 0 },
  });

  if (faults.length > 0)
    return finding("fail", faults[0] + (faults.length > 1 ? `; and ${faults.length - 1} more` : ""));
  if (sent === 0) return finding("unknown", "there are no requests");
  if (run === null) {
    const ids = numberedIds(stages);
    if (ids.length < sent)
      return finding("unknown", "the file has neither numbered requests nor the client's receipts");
    return finding("pass", `requests ${ids[0]} to ${ids.at(-1)} each start and finish once, with no gap`);
  }
  const gaps = [...new Set(stages.flatMap(({ telemetry }) => telemetry.gaps))];
  if (gaps.length > 0) return finding("unknown", listed(gaps));
  if (!stages.every((stage) => comparisons(stage).length > 0)) {
    return finding("unknown", "no count of the server's own shows whether others used it");
  }
  return finding("pass", `the server's counts match the ${counted(sent, "request")} sent, with no restart`);
}

/** The faults of every stage, or of one. */
export function accountingFaults(facts: Case, only?: string): string[] {
  const stages = facts.stages.filter(({ name }) => only === undefined || name === only);
  const arithmetic = kvAnalysisFaults({
    decision: "",
    files: [],
    stages: Object.fromEntries(stages.map((s) => [s.name, s])),
  });
  return [
    ...stages.flatMap((stage) => [...stageFaults(stage)].map((fault) => `${stage.name}: ${fault}`)),
    ...(facts.run === null ? unplannedFaults(facts, stages) : []),
    ...arithmetic.map(faultText),
  ];
}

interface Comparison {
  readonly what: string;
  readonly seen: number;
  readonly least: number;
  readonly most: number;
}

/** The server's totals, each beside what the client's own requests explain. */
function comparisons({ sent, requests, telemetry }: StageCase): Comparison[] {
  if (sent === null) return [];
  // A server may or may not count a request that failed, and counts a preempted one's tokens again.
  const hasExactTokens = requests.length === sent.length && !telemetry.preemptions;
  const prompt = hasExactTokens ? sumOfAll(requests.map(({ prompt_tokens }) => prompt_tokens)) : null;
  const cached = sumOfAll(requests.map(({ cached_tokens }) => cached_tokens));
  const computed = prompt === null || cached === null ? null : prompt - cached;
  const compare = (what: string, seen: Count, own: Count, below = 0, above = 0): Comparison[] =>
    seen === null || own === null ? [] : [{ what, seen, least: own - below, most: own + above }];
  const [failed, rounding] = [sent.length - requests.length, telemetry.rounding_tokens];
  return [
    ...compare("requests", telemetry.requests, sent.length, failed),
    ...compare("admissions", telemetry.admissions, sent.length, failed),
    ...compare("prompt tokens", telemetry.prompt_tokens, prompt),
    ...compare("computed prompt tokens", telemetry.computed_tokens, computed, rounding, rounding),
  ];
}

function* stageFaults(stage: StageCase): Generator<string> {
  const { telemetry, sent } = stage;
  if (telemetry.restarted) {
    yield "the server restarted";
    return;
  }
  const off = comparisons(stage).find(({ seen, least, most }) => seen < least || seen > most);
  if (off !== undefined) {
    const { what, seen, least, most } = off;
    yield seen > most
      ? `foreign traffic: the server counted ${grouped(seen)} ${what}, and ${grouped(most)} were ours`
      : `the server counted only ${grouped(seen)} of our ${grouped(least)} ${what}`;
  } else if (sent?.every(({ error }) => error === null)) {
    if (telemetry.still_running) yield `foreign traffic: ${counted(telemetry.still_running, "request")} still running`;
    if (!recordsMatch(stage, sent)) yield "the server's records of the requests differ from the usage in its replies";
  }
}

/** Simultaneous requests finish in any order, and two may have equal counts, so the lists are compared sorted. */
function recordsMatch({ done }: StageCase, sent: readonly KvReceipt[]): boolean {
  const logged = done.map(({ result }) => [
    result.prompt_tokens,
    result.completion_tokens,
    result.prefix_cache_hit_tokens,
  ]);
  const replied = sent.map((receipt) => [receipt.prompt_tokens, receipt.completion_tokens, receipt.cached_tokens]);
  const isKnown = (column: number): boolean => [...logged, ...replied].every((row) => row[column] !== null);
  const sorted = (rows: Count[][]): string =>
    rows
      .map((row) => `[${row.filter((_count, column) => isKnown(column))}]`)
      .sort()
      .join();
  return sorted(logged) === sorted(replied);
}

function numberedIds(stages: readonly StageCase[]): number[] {
  const ascending = ({ start_ids }: StageCase): number[] =>
    start_ids.filter((id) => typeof id === "number").sort((a, b) => a - b);
  return stages.flatMap(ascending);
}

/** With no receipts to say what was sent, the server's numbering and the prompts' sizes must tell. */
function unplannedFaults(facts: Case, stages: readonly StageCase[]): string[] {
  const ids = numberedIds(stages);
  const breaks = ids.slice(1).flatMap((id, at) => {
    const previous = ids[at] as number;
    if (id <= previous) return [`request ${id} follows ${previous}: the server restarted`];
    return id > previous + 1 ? [`foreign traffic: the ids between ${previous} and ${id} are in no stage`] : [];
  });
  const warm = facts.stage("warm");
  const isTooShort = (tokens: Count): boolean =>
    tokens !== null && tokens < (warm?.requests[0]?.prompt_tokens ?? 0) / 2;
  const strangers = facts.stage("changed")?.requests.filter(({ prompt_tokens }) => isTooShort(prompt_tokens)) ?? [];
  return [...breaks, ...strangers.map(({ id }) => `changed: foreign traffic: ${id} is too short to be a branch`)];
}
