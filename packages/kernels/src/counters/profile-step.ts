import { countCpuEvents, type Device, type Launch } from "@lanegate/native";
import { product } from "../workload/product.js";
import type { ProfileResult } from "./profile-result.js";

/** The native worker's side of Phase B: eager cycles for a profiler to watch, and what the driver says of them. */
export function profileStep(device: Device, launches: readonly Launch[], cycles: number): ProfileResult {
  const cycle = device.record(launches, "eager");
  const issued = cycle.issued();
  const before = new Map(launches.map(({ kernel }) => [kernel, kernel.launchCount()]));

  // unitrace has no call for this, and looks at the variable.
  process.env.PTI_ENABLE_COLLECTION = "1";
  const events = device.profile(() => countCpuEvents(() => void cycle.time(cycles)));
  process.env.PTI_ENABLE_COLLECTION = "0";
  cycle.release();

  const driver = [...before].map(([kernel, count]) => {
    const launch = issued.find(({ entry }) => entry === kernel.entry);
    return {
      kernel: kernel.entry,
      groups: launch ? product(launch.grid) : null,
      items: launch ? product(launch.block) : null,
      registers: kernel.resources.registers,
      spill_bytes: kernel.resources.spillBytes,
      count: kernel.launchCount() - count,
    };
  });
  return { calls: null, driver, cpu_events: events };
}
