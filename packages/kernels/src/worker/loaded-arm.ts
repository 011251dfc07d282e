import { sha256 } from "@lanegate/host";
import type { Device, DeviceBuffer, KernelArgument, Launch } from "@lanegate/native";
import type { GatherOperation } from "@lanegate/schema";
import { type NativeLaunch, nativeArmSchema } from "../arms/native/messages.js";
import { addonSha256 } from "./answers.js";

type BufferOf = (tensor: string) => DeviceBuffer;

export interface LoadedArm {
  readonly hashes: Record<string, string>;
  /** What one call issues. */
  launches(bufferOf: BufferOf): Launch[];
}

/** Loads the very bytes that it hashes: they never touch a file that another process could change. */
export function loadArm(device: Device, arm: unknown, code: Uint8Array): LoadedArm {
  const { gather, launches } = nativeArmSchema.parse(arm);
  const hashes: Record<string, string> = code.length > 0 ? { binary: sha256(code) } : { addon: addonSha256() };
  let end = 0;
  const loaded = launches.map(({ op, entry, code_bytes, geometry }) => {
    end += code_bytes ?? 0;
    return { op, geometry, kernel: device.load(code_bytes === null ? null : code.slice(end - code_bytes, end), entry) };
  });
  return {
    hashes,
    launches: (bufferOf) =>
      loaded.map(({ op, geometry, kernel }) => ({ ...geometry, kernel, args: argumentsOf(op, gather, bufferOf) })),
  };
}

function argumentsOf(op: NativeLaunch["op"], gather: GatherOperation, bufferOf: BufferOf): KernelArgument[] {
  const [tokens, topk, hidden] = [{ i32: gather.tokens }, { i32: gather.topk }, { i32: gather.hidden }];
  const scale = { f32: gather.scale };
  if (op === "scale-add") return [...["out", "out", "shared"].map(bufferOf), scale, tokens, hidden];
  const buffers = ["out", "rows", "weights", "route_map"].map(bufferOf);
  return [...buffers, ...(op === "gather" ? [] : [bufferOf("shared"), scale]), tokens, topk, hidden];
}
