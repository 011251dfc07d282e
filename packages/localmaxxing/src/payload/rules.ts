import { type Fault, type Path, secretFaults } from "@lanegate/core";
import { provenanceIn } from "../assemble/provenance.js";
import { isRecord } from "./schema.js";

const SECOND_METRICS = ["ttftMs", "tokSPrefill", "tokSTotal", "peakVramGb"];
const REQUIRED_HARDWARE = new Map<unknown, string[]>([
  ["DISCRETE_GPU", ["gpuName", "vramGb"]],
  ["UNIFIED", ["chipVendor", "chipFamily", "chipVariant", "unifiedMemoryGb"]],
  ["CPU_ONLY", ["cpu", "ramGb"]],
]);

/** The rules that span fields. They take the raw value, so that one pass reports them beside any wrong type. */
export function ruleFaults(payload: Record<string, unknown>): Fault[] {
  const lacksMetric = SECOND_METRICS.every((name) => payload[name] === undefined);
  return [
    ...(lacksMetric
      ? [{ path: ["ttftMs"], message: `is missing: tokSOut needs one of ${SECOND_METRICS.join(", ")} beside it` }]
      : []),
    ...(isRecord(payload.hardware) ? hardwareFaults(payload.hardware) : []),
    ...secretPaths(payload).map((path) => ({ path, message: "holds a key or a password, which would become public" })),
    ...(namesEvidenceLoosely(payload.notes)
      ? [
          {
            path: ["notes"],
            message: "names a campaign, but its last line, `lanegate: source=...`, is gone; build the record again",
          },
        ]
      : []),
  ];
}

function hardwareFaults(hardware: Record<string, unknown>): Fault[] {
  if (hardware.hwClass === "DISCRETE_GPU" && Array.isArray(hardware.gpus)) {
    return hardware.gpus.flatMap((gpu: unknown, at) =>
      isRecord(gpu) && gpu.gpuName === undefined && gpu.name === undefined
        ? { path: ["hardware", "gpus", at, "gpuName"], message: "is missing" }
        : [],
    );
  }
  const missing = (REQUIRED_HARDWARE.get(hardware.hwClass) ?? []).filter((name) => hardware[name] === undefined);
  return missing.map((name) => ({ path: ["hardware", name], message: `is missing: ${hardware.hwClass} needs it` }));
}

/** A model may well write an example of a password in a URL, so its output is left alone. */
function secretPaths({ outputSample: _sample, ...rest }: Record<string, unknown>): Path[] {
  const inFlags = textsOf(rest.engineFlags, ["engineFlags"]).filter(
    ({ text }) => secretFaults(text, "command").length > 0,
  );
  return [...new Map([...inFlags, ...secretFaults(rest)].map(({ path }) => [path.join(), path])).values()];
}

function namesEvidenceLoosely(notes: unknown): boolean {
  return (
    typeof notes === "string" && /(?:Packet |evidence=)sha256:[0-9a-f]{64}/.test(notes) && provenanceIn(notes) === null
  );
}

/** Every string in a value, with its path. */
export function textsOf(value: unknown, path: Path = []): { path: Path; text: string }[] {
  if (typeof value === "string") return [{ path, text: value }];
  if (Array.isArray(value)) return value.flatMap((item, at) => textsOf(item, [...path, at]));
  return isRecord(value) ? Object.entries(value).flatMap(([key, item]) => textsOf(item, [...path, key])) : [];
}
