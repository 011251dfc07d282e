import { argument, checkArguments, checkValue, type Fault } from "@lanegate/core";
import type { z } from "zod";
import { campaignSchemaWith, type StageSections } from "./campaign/file.js";
import { campaignRecordFaults, campaignRecordSchema } from "./campaign/record.js";
import { endpointBenchSchema } from "./endpoint/bench.js";
import { kvAnalysisSchema } from "./records/kv-analysis.js";
import { kvAnalysisFaults } from "./records/kv-logic.js";
import { laneRecordSchema } from "./records/lane.js";
import { laneRecordFaults } from "./records/lane-logic.js";

export interface Validation {
  /** What the value was taken for, or `null` if it resembles nothing that Lanegate knows. */
  readonly kind: string | null;
  readonly faults: Fault[];
}

interface Kind {
  readonly name: string;
  /** Any one of these top-level keys marks the kind, so that a damaged file is still recognised. */
  readonly marks: readonly string[];
  faultsOf(value: unknown): Fault[];
}

function kind<T>(name: string, marks: string[], schema: z.ZodType<T>, logic: (value: T) => Fault[] = () => []): Kind {
  const faultsOf = (value: unknown): Fault[] => {
    const checked = checkValue(schema, value);
    return checked.faults === undefined ? logic(checked.value) : checked.faults;
  };
  return { name, marks, faultsOf };
}

const RECORDS: readonly Kind[] = [
  kind("campaign record", ["journal_sha256", "lanegate_version"], campaignRecordSchema, campaignRecordFaults),
  kind("lane record", ["actions_not_performed", "status"], laneRecordSchema, laneRecordFaults),
  kind("KV analysis", ["stages", "files"], kvAnalysisSchema, kvAnalysisFaults),
  kind("endpoint bench", ["workload"], endpointBenchSchema),
];

const SEALED = "this is part of a work directory's evidence; use `lanegate verify` on the directory";

/** Files that another command checks. All of the marks must be there. */
const CHECKED_ELSEWHERE = [
  { marks: ["hfId"], message: "this is a LocalMaxxing submission; use `lanegate record check`" },
  { marks: ["identities", "built_dir"], message: SEALED },
  { marks: ["frozen_with", "phase"], message: SEALED },
  { marks: ["stage", "mode", "observations"], message: SEALED },
];

/** Recognises a record or campaign file, and checks its types, arithmetic and logic. A campaign may have `sections`. */
export function validateValue(value: unknown, sections: StageSections = {}): Validation {
  checkArguments("validateValue", { sections: [argument.object, sections] });
  const campaignMarks = ["lane", "kernel", "endpoint", "kv", "profile", ...Object.keys(sections)];
  const kinds = [...RECORDS, kind("campaign file", campaignMarks, campaignSchemaWith(sections))];
  const keys = typeof value === "object" && value !== null && !Array.isArray(value) ? Object.keys(value) : [];
  const other = CHECKED_ELSEWHERE.find((each) => each.marks.every((mark) => keys.includes(mark)));
  if (other !== undefined) return { kind: null, faults: [{ path: [], message: other.message }] };
  const found = kinds.find(({ marks }) => marks.some((mark) => keys.includes(mark)));
  if (found !== undefined) return { kind: found.name, faults: found.faultsOf(value) };
  const expected = kinds.map(({ name, marks }) => `${name} (with \`${marks[0]}\`)`).join(", ");
  const message = `expected one of: ${expected}; found ${keys.length > 0 ? `the keys ${keys.slice(0, 12).join(", ")}` : "no keys"}`;
  return { kind: null, faults: [{ path: [], message }] };
}
