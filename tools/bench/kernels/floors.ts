import { compileKernel, type Device, type Launch, planBuiltin } from "@lanegate/native";
import type { Case } from "./cases.js";
import type { Workload } from "./workload.js";

const SOURCE = `
__global__ void stand_in(unsigned* out, const unsigned* rows, const float*, const int*,
#if FINALIZE
                         const unsigned* shared, float,
#endif
                         int, int, int) {
  constexpr int WORDS = HIDDEN / 2;
  asm volatile("griddepcontrol.launch_dependents;");
  unsigned at = blockIdx.x * blockDim.x + threadIdx.x, bits = 0;
  rows += at / WORDS * (TOPK - 1) * WORDS + at;
  // Never so. Testing it makes the assembler finish the address before the wait, as tuned does.
  if (rows == nullptr) return;
  asm volatile("griddepcontrol.wait;" ::: "memory");
  if (!MOVES) return;
#pragma unroll
  for (int slot = 0; slot < TOPK; slot++) bits ^= rows[slot * WORDS];
#if FINALIZE
  bits ^= shared[at];
#endif
  out[at] = bits;
}`;

/**
 * Kernels that leave out more and more of the work, to show where a small gather's time goes: one that moves the same
 * bytes with no arithmetic, one that only waits for the kernel before it, and an empty one.
 */
export function floorLaunches(device: Device, spec: Case, { calls }: Workload): Record<string, Launch[]> {
  const floor = calls.map(() => device.emptyLaunch());
  const { geometry } = planBuiltin("tuned", { device: device.info, shape: spec, parameters: { columns: 2 } });
  if (!geometry.dependent) return { floor };
  const standIn = (MOVES: number): Launch[] => {
    const defines = { MOVES, TOPK: spec.topk, HIDDEN: spec.hidden, FINALIZE: Number(spec.op !== "gather") };
    const { binary } = compileKernel({ backend: "cuda", path: "floor.cu", entry: "stand_in", text: SOURCE, defines });
    const kernel = device.load(binary, "stand_in");
    return calls.map((args) => ({ kernel, args, ...geometry }));
  };
  return { floor, "floor waits": standIn(0), "floor moves": standIn(1) };
}
