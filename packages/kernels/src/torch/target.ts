import type { TorchArgument } from "@lanegate/schema";
import { KernelError } from "../errors.js";

/** What the `kernel` of a PyTorch arm names. */
export interface Target {
  readonly kind: "file" | "module" | "library" | "op";
  /** The path or the module; empty for one of PyTorch's own ops. */
  readonly place: string;
  /** An attribute of the module, or `namespace.op` with perhaps an overload. */
  readonly name: string;
  /** What stood in parentheses after the name. */
  readonly written: string | undefined;
}

const DOTTED = String.raw`[\p{L}_][\p{L}\w]*(?:\.[\p{L}_][\p{L}\w]*)*`;
const OP = String.raw`(?:torch\.ops\.)?(?<name>\w+(?:::|\.)${DOTTED})`;
const FORMS = Object.entries({
  file: String.raw`(?<place>.+\.py):(?<name>${DOTTED})`,
  library: String.raw`(?<place>.+\.(?:so(?:\.\d+)*|dylib)):${OP}`,
  op: String.raw`(?=torch\.ops\.|\w+::)${OP}`,
  module: `(?<place>${DOTTED}):(?<name>${DOTTED})`,
}).map(
  ([kind, form]) => [kind as Target["kind"], new RegExp(String.raw`^${form}\s*(?:\((?<written>.*)\))?$`, "u")] as const,
);

export function parseTarget(kernel: string): Target | null {
  for (const [kind, pattern] of FORMS) {
    const { place = "", name, written } = pattern.exec(kernel.trim())?.groups ?? {};
    if (name !== undefined) return { kind, place, name: name.replace("::", "."), written };
  }
  return null;
}

const CONSTANTS: Record<string, boolean | null> = { True: true, False: false, None: null, true: true, false: false };

/** `out, rows, 256, eps=1e-6`: names, numbers and Python's constants. Anything more is written as `args`. */
export function parseArguments(written: string): { args: TorchArgument[]; kwargs: Record<string, TorchArgument> } {
  const args: TorchArgument[] = [];
  const kwargs: Record<string, TorchArgument> = {};
  for (const item of written.split(",").filter((text) => text.trim() !== "")) {
    const [, key, word = ""] = /^\s*(?:(\w+)\s*=\s*)?(\S+)\s*$/.exec(item) ?? [];
    const isName = /^[A-Za-z_]\w*$/.test(word);
    if (!isName && !(word !== "" && Number.isFinite(Number(word)))) {
      const message = `the argument \`${item.trim()}\` is no name or number: give lists and text in the arm's \`args\``;
      throw new KernelError("input", "invalid_arm", message);
    }
    const named = Object.hasOwn(CONSTANTS, word) ? (CONSTANTS[word] ?? null) : word;
    const value = isName ? named : Number(word);
    if (key === undefined) args.push(value);
    else kwargs[key] = value;
  }
  return { args, kwargs };
}
