import type { KernelResources } from "../device/types.js";
import type { CompileTarget, KernelParameter, KernelSource } from "./types.js";

/** One backend's way from source to binary. */
export interface Compiler {
  describe(target: CompileTarget): string;
  compile(source: KernelSource, target: CompileTarget): CompilerOutput;
}

export interface CompilerOutput {
  /** `null` when it failed. */
  readonly binary: Uint8Array | null;
  readonly flags: readonly string[];
  readonly log: string;
  readonly resources?: KernelResources;
  /** The entry's name in the binary, from a compiler that tells it. */
  readonly symbol?: string;
  /** The entry's, from a driver that tells them. */
  readonly parameters?: readonly KernelParameter[];
}

export function defineFlags(source: KernelSource): string[] {
  return Object.entries(source.defines ?? {}).map(([name, value]) => `-D${name}=${value}`);
}

/** The text, marked so that messages name the user's file and lines. */
export function markedText(source: KernelSource): string {
  return `#line 1 ${JSON.stringify(source.path)}\n${source.text}\n`;
}
