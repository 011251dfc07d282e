import type { Handle, RawArgument, RawLaunch } from "../addon/exports.js";
import { checkInteger, INT32_MAX } from "../check.js";
import { NativeError } from "../errors.js";
import { BufferRange, bytesOf, type Handles } from "./buffer.js";
import type { KernelArgument, Launch } from "./types.js";

/** Checks a launch, and puts it as the addon takes it. */
export function toRawLaunch(launch: Launch, kernel: Handle, handles: Handles, takesHostArrays: boolean): RawLaunch {
  const toRaw = (argument: KernelArgument): RawArgument => {
    if (argument instanceof BufferRange) return argument.asArgument(handles);
    if (ArrayBuffer.isView(argument)) {
      if (takesHostArrays) return { host: bytesOf(argument) };
      throw new NativeError("bad_argument", "Only `run` on the CPU takes typed arrays; upload them to a buffer");
    }
    if (typeof argument === "object" && "i32" in argument) {
      return { i32: checkInteger("An i32 argument", argument.i32, -INT32_MAX - 1, INT32_MAX) };
    }
    if (typeof argument === "object" && "f32" in argument) return { f32: argument.f32 };
    throw new NativeError("bad_argument", "A kernel's argument must be a buffer, { i32 } or { f32 }");
  };
  return {
    kernel,
    args: launch.args.map(toRaw),
    grid: checkSizes("grid", launch.grid),
    block: checkSizes("block", launch.block),
    sharedBytes: checkInteger("sharedBytes", launch.sharedBytes ?? 0, 0, INT32_MAX),
    alignmentBytes: checkInteger("alignmentBytes", launch.alignmentBytes ?? 1, 1, INT32_MAX),
    dependent: launch.dependent ?? false,
  };
}

function checkSizes(name: string, sizes: readonly number[] = [1]): number[] {
  checkInteger(`The number of dimensions of ${name}`, sizes.length, 1, 3);
  return sizes.map((size) => checkInteger(`Each size of ${name}`, size, 1, INT32_MAX));
}
