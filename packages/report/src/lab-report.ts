import type { Report, Verdict } from "@lanegate/core";
import { judgeKv, type KvJudgeOptions } from "@lanegate/kv-traffic";
import type { KvAnalysis, KvRun, LaneRecord } from "@lanegate/schema";
import { facts, folded, section, table, warnings } from "./document/blocks.js";
import { bytesFigure, words } from "./document/format.js";
import { corpusSection } from "./sections/corpus.js";
import { gateTable } from "./sections/gates.js";
import { kvSection } from "./sections/kv.js";
import { laneFacts, notDoneSection, storedFacts } from "./sections/lane.js";

const IDENTITY_BLOCKS = [
  "candidate",
  "approved_record_unchanged",
  "authorization",
  "tooling",
  "installed_schema_fixture",
] as const;

/** A lab's own lane record. It holds no gates, so only its own words can give a verdict. */
export function laneReport(record: LaneRecord): Report {
  const failure = record.execution?.failure_message;
  const unmeasured = record.candidate.measured ? "" : " The candidate was not measured.";
  return {
    title: record.lane,
    verdict: statedVerdict(record),
    reason: `The record's status is “${words(record.status)}”${failure ? `: ${failure}` : ""}.${unmeasured}`,
    lead: laneFacts(record, [["Next", record.next_action ?? record.decision?.next_action]]),
    sections: [
      ...section("Root cause", storedFacts(record.root_cause)),
      ...section("Execution", storedFacts(record.execution)),
      ...section("Idle check", storedFacts(record.operational_preflight)),
      ...corpusSection(record.fixture),
      ...section(
        "Identities",
        IDENTITY_BLOCKS.flatMap((key) => folded(words(key), storedFacts(record[key]))),
      ),
      ...notDoneSection(record),
    ],
  };
}

function statedVerdict({ candidate, status }: LaneRecord): Verdict {
  if (!candidate.measured) return "unknown";
  if (/(^|_)fail/.test(status)) return "fail";
  return /(^|_)pass/.test(status) ? "pass" : "unknown";
}

/** A KV analysis, ours or a lab's, judged afresh. */
export function kvReport(evidence: KvRun | KvAnalysis, options: KvJudgeOptions): Report {
  const { verdict, decision, gates, advice } = judgeKv(evidence, options);
  const files = evidence.files.map(({ path, bytes, sha256 }) => [path, bytesFigure(bytes), { code: sha256 }]);
  return {
    title: "KV-cache reuse and restore",
    verdict,
    reason: decision,
    lead: [
      ...facts([["Its authors' decision", "decision" in evidence ? evidence.decision : null]]),
      ...warnings(advice.map(({ why, next }) => `${why} ${next}`)),
    ],
    sections: [
      ...section("Gates", gateTable(gates)),
      ...kvSection(evidence),
      ...section("Identities", folded("Files", table(["File", "Size", "SHA-256"], files))),
    ],
  };
}
