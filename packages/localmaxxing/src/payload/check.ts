import { checkValue, type Fault, formatPath, type Gate, overallVerdict, type Verdict, verdictOf } from "@lanegate/core";
import { editFaults } from "../assemble/seal.js";
import { badgeLacks } from "./badge.js";
import { doubtsAbout } from "./doubts.js";
import { ruleFaults } from "./rules.js";
import { isRecord, type Payload, payloadSchema } from "./schema.js";

export interface PayloadCheck {
  readonly verdict: Verdict;
  /** `valid`, which is mandatory, and `verified_badge`, which is not. */
  readonly gates: Gate[];
  readonly faults: Fault[];
  readonly warnings: Fault[];
  /** What the run lacks for the verified badge. `null` while it has faults. */
  readonly badgeLacks: string[] | null;
  /** The payload, if it has no fault. */
  readonly payload: Payload | null;
}

/** Checks a submission offline. The service's dry run has the last word. */
export function checkPayload(value: unknown): PayloadCheck {
  const checked = checkValue(payloadSchema, value);
  const faults = [
    ...(checked.faults?.map(withHint) ?? editFaults(value as Payload)),
    ...(isRecord(value) ? ruleFaults(value) : []),
  ];
  const payload = checked.faults === undefined && faults.length === 0 ? checked.value : null;
  const lacks = payload && badgeLacks(payload);
  const gates: Gate[] = [
    {
      id: "valid",
      verdict: verdictOf(payload !== null),
      mandatory: true,
      observed: faults.map(({ path, message }) => ({ path: formatPath(path), message })),
      threshold: [],
      reason: payload ? "a valid submission" : `${faults.length} fault${faults.length > 1 ? "s" : ""}`,
    },
    {
      id: "verified_badge",
      verdict: verdictOf(lacks && lacks.length === 0),
      mandatory: false,
      observed: lacks,
      threshold: [],
      reason: badgeReason(lacks),
    },
  ];
  const warnings = checked.faults === undefined ? doubtsAbout(checked.value) : [];
  return { verdict: overallVerdict(gates), gates, faults, warnings, badgeLacks: lacks, payload };
}

function withHint({ path, message }: Fault): Fault {
  return { path, message: message.replace(/received null$/, "$&; leave out what was not measured") };
}

function badgeReason(lacks: string[] | null): string {
  if (lacks === null) return "mend the faults first";
  return lacks.length === 0
    ? "it can earn the verified badge, if the service finds the rate within the hardware's bandwidth"
    : `it cannot earn the verified badge; it lacks ${lacks.join("; ")}`;
}
