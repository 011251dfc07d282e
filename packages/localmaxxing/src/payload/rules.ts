import { type Fault, isPlaceholder, type Path, secretsIn } from "@lanegate/core";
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
    ...textsOf(payload).flatMap(({ path, text }) =>
      holdsSecret(path, text) ? { path, message: "holds a key or a password, which would become public" } : [],
    ),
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

function holdsSecret(path: Path, text: string): boolean {
  // A model may well write an example of a password in a URL.
  if (path[0] === "outputSample") return false;
  const isCommand = path[0] === "engineFlags";
  return secretsIn(text).some(({ value, knownBy }) => (isCommand || knownBy === "shape") && !isPlaceholder(value));
}

/** Every string in a value, with its path. */
export function textsOf(value: unknown, path: Path = []): { path: Path; text: string }[] {
  if (typeof value === "string") return [{ path, text: value }];
  if (Array.isArray(value)) return value.flatMap((item, at) => textsOf(item, [...path, at]));
  return isRecord(value) ? Object.entries(value).flatMap(([key, item]) => textsOf(item, [...path, key])) : [];
}
