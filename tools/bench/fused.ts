// Times the built-in `tuned` gather with fused arithmetic against the unfused one, in turns, on the same buffers.
// Usage: npx tsx tools/bench/fused.ts [cpu|cuda|opencl]
import { median } from "@lanegate/core/stats";
import { realisticInputs } from "@lanegate/fixtures";
import { type DeviceBuffer, loadBuiltin, NATIVE_BACKENDS, openDevice, planBuiltin } from "@lanegate/native";

const ROUNDS = 31;
const ROUND_MS = 10;
const CALLS = 8;

const device = openDevice(NATIVE_BACKENDS.find((name) => name === process.argv[2]) ?? "cpu", 0, { threads: 1 });

function put(data: ArrayBufferView): DeviceBuffer {
  const buffer = device.allocate(data.byteLength);
  buffer.upload(data);
  return buffer;
}

for (const tokens of [1, 8, 256]) {
  const shape = { tokens, topk: 10, hidden: 3072 };
  const { rows, weights, routeMap, shared } = realisticInputs(shape);
  const args = [put(shared), put(rows), put(weights), put(routeMap), ...Object.values(shape).map((i32) => ({ i32 }))];
  const arms = (["unfused", "fused"] as const).map((arithmetic) => {
    const plan = planBuiltin("tuned", { device: device.info, shape, arithmetic });
    const launch = { kernel: loadBuiltin(device, plan), args, ...plan.geometry };
    return device.record(Array.from({ length: CALLS }, () => launch));
  });
  const cycles = Math.ceil(ROUND_MS / Math.min(...arms.map((arm) => arm.time(3) / 3)));
  const ratios = Array.from({ length: ROUNDS }, () => {
    const [unfusedMs = Number.NaN, fusedMs = Number.NaN] = arms.map((arm) => arm.time(cycles));
    return unfusedMs / fusedMs;
  });
  console.log(
    `${device.info.name}, ${tokens} x 10 x 3072: fused is ${median(ratios).toFixed(3)}x the speed of unfused`,
  );
}
device.close();
