import {
  BUILTIN_KERNELS,
  type BuiltinKernel,
  type BuiltinOp,
  type Device,
  type DeviceBuffer,
  type GatherShape,
  type Kernel,
  type KernelArgument,
  type Launch,
  loadBuiltin,
  NativeError,
  openDevice,
  planBuiltin,
} from "@lanegate/native";
import type { BindingOptions, GatherArguments } from "./types.js";

const DEFAULT_KERNELS = { gather: "tuned", "gather-finalize": "tuned-finalize", "scale-add": "scale-add" } as const;
const MAX_REMEMBERED_CALLS = 1024;

interface Call {
  readonly builtin: BuiltinKernel;
  /** Runs the kernel with `out` as its first argument. */
  run(out: Uint16Array, inputs: readonly KernelArgument[]): void;
}

// Opening a card and compiling a kernel take far longer than a call, so each is done once in a process.
const devices = new Map<string, Device>();
const kernels = new Map<string, Kernel>();
const calls = new Map<string, Call>();

function remembered<Value>(cache: Map<string, Value>, key: unknown[], make: () => Value): Value {
  const text = JSON.stringify(key);
  const value = cache.get(text) ?? make();
  cache.set(text, value);
  return value;
}

export function prepareCall(
  op: BuiltinOp,
  shape: GatherShape,
  { dtype, arithmetic }: Pick<GatherArguments, "dtype" | "arithmetic">,
  options: BindingOptions,
): Call {
  const { backend = "cpu", device: index = 0, threads, kernel: name = DEFAULT_KERNELS[op], parameters } = options;
  const place = [backend, index, threads];
  if (calls.size > MAX_REMEMBERED_CALLS) calls.clear();
  return remembered(calls, [place, op, name, shape, dtype, arithmetic, parameters], () => {
    const builtin = findBuiltin(op, name);
    const device = remembered(devices, place, () => openDevice(backend, index, { threads }));
    const plan = planBuiltin(name, { device: device.info, shape, dtype, arithmetic, parameters });
    const kernel = remembered(kernels, [place, plan.sha256, plan.source?.defines], () => loadBuiltin(device, plan));
    const launch = { kernel, ...plan.geometry };
    return {
      builtin,
      run: (out, inputs) =>
        backend === "cpu"
          ? device.run([{ ...launch, args: [out, ...inputs] }])
          : runOnCopies(device, launch, out, inputs),
    };
  });
}

function findBuiltin(op: BuiltinOp, name: string): BuiltinKernel {
  const offered = BUILTIN_KERNELS.filter((kernel) => kernel.op === op);
  const builtin = offered.find((kernel) => kernel.name === name);
  if (builtin) return builtin;
  const names = offered.map((kernel) => kernel.name).join(", ");
  throw new NativeError("no_such_kernel", `There is no ${op} kernel "${name}"; there are ${names}`);
}

function runOnCopies(
  device: Device,
  launch: Omit<Launch, "args">,
  out: Uint16Array,
  inputs: readonly KernelArgument[],
): void {
  const result = device.allocate(out.byteLength);
  const buffers: DeviceBuffer[] = [result];
  try {
    const args = inputs.map((input) => {
      if (!ArrayBuffer.isView(input)) return input;
      const buffer = device.allocate(input.byteLength);
      buffers.push(buffer);
      buffer.upload(input);
      return buffer;
    });
    device.run([{ ...launch, args: [result, ...args] }]);
    result.download(out);
  } finally {
    for (const buffer of buffers) buffer.release();
  }
}
