import type { Fault } from "@lanegate/core";
import type { LaneRecord } from "./lane.js";

/** Where a lane record's figures do not add up, or its claims contradict each other. */
export function laneRecordFaults(record: LaneRecord): Fault[] {
  return [...candidateFaults(record), ...actionFaults(record), ...fixtureFaults(record), ...preflightFaults(record)];
}

function* candidateFaults({ candidate, status, execution, decision, authorization }: LaneRecord): Generator<Fault> {
  const { imported, measured, device_primitive_executed: executed } = candidate;
  const path = ["candidate", "measured"];
  if (measured && !imported) yield { path, message: "the candidate is measured, but was not imported" };
  if (measured && executed === false) yield { path, message: "the candidate is measured, but was never executed" };
  if (measured && execution?.runner_started === false) {
    yield { path, message: "the candidate is measured, but the runner never started" };
  }
  if (executed && !imported) {
    const message = "the candidate was executed, but not imported";
    yield { path: ["candidate", "device_primitive_executed"], message };
  }
  if ((measured || executed) && status.includes("no_candidate_execution")) {
    yield { path: ["status"], message: "says that the candidate never ran, but `candidate` says that it did" };
  }
  if (!measured && status.includes("timing_pass")) {
    yield { path: ["status"], message: "claims a timing pass, but the candidate is not measured" };
  }
  if (!measured && ["faster", "slower", "not_faster"].includes(decision?.component_conclusion ?? "")) {
    const message = "draws a conclusion on speed, but the candidate is not measured";
    yield { path: ["decision", "component_conclusion"], message };
  }
  if (decision?.rerun_allowed && (authorization?.retry_authorized === false || status.includes("no_retry"))) {
    yield { path: ["decision", "rerun_allowed"], message: "allows a rerun, but no retry was authorized" };
  }
}

function* actionFaults({ candidate, actions_not_performed: actions }: LaneRecord): Generator<Fault> {
  const contradictedBy = new Map([
    ["candidate native import", "imported"],
    ["candidate primitive", "device_primitive_executed"],
    ["timing", "measured"],
  ]);
  for (const [index, action] of actions.entries()) {
    const key = contradictedBy.get(action);
    if (key === undefined || candidate[key] !== true) continue;
    const message = `lists "${action}" as not performed, but candidate.${key} is true`;
    yield { path: ["actions_not_performed", index], message };
  }
}

function* fixtureFaults({ fixture }: LaneRecord): Generator<Fault> {
  if (fixture === undefined) return;
  const { epochs, pre_timing_epochs: before, post_timing_epochs: after, coverage } = fixture;
  if (before + after !== epochs) {
    const message = `is ${epochs}, but ${before} before timing + ${after} after = ${before + after}`;
    yield { path: ["fixture", "epochs"], message };
  }
  const { uint16_patterns_present: patterns, all_65536: all } = coverage;
  if (patterns !== undefined && typeof all === "boolean" && all !== (patterns === 65536)) {
    yield { path: ["fixture", "coverage", "all_65536"], message: `is ${all}, but ${patterns} patterns are present` };
  }
  if (fixture.analysis_status !== "passed") return;
  const message = "is false, but the analysis is said to have passed";
  for (const key of ["hashes_match_manifest", "deterministic_bytes_match"] as const) {
    if (!fixture[key]) yield { path: ["fixture", key], message };
  }
  for (const [key, holds] of Object.entries(coverage)) {
    if (holds === false) yield { path: ["fixture", "coverage", key], message };
  }
}

function* preflightFaults({ operational_preflight: preflight, gpu_count: cards }: LaneRecord): Generator<Fault> {
  if (preflight?.status !== "passed") return;
  const { foreign_processes: foreign, device_ids: ids, row_count: rows } = preflight;
  if (foreign !== null && foreign > 0) {
    const message = `is ${foreign}, but the preflight is said to have passed`;
    yield { path: ["operational_preflight", "foreign_processes"], message };
  }
  if (preflight.accepted_mode !== "self_observer_rows") return;
  const distinct = new Set(ids).size;
  if (cards !== null && distinct < cards) {
    yield {
      path: ["operational_preflight", "device_ids"],
      message: `names ${distinct} cards, but gpu_count is ${cards}`,
    };
  }
  if (rows !== null && rows < distinct) {
    yield { path: ["operational_preflight", "row_count"], message: `is ${rows}, too few for ${distinct} cards` };
  }
}
