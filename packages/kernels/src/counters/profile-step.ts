import type { Device, Launch } from "@lanegate/native";
import type { JsonValue } from "@lanegate/schema";

/** Eager cycles for a profiler to watch. */
export function profileStep(device: Device, launches: readonly Launch[], cycles: number): Record<string, JsonValue> {
  const cycle = device.record(launches, "eager");
  device.profile(() => cycle.time(cycles));
  cycle.release();
  return {};
}
