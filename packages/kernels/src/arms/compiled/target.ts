import { extname } from "node:path";
import type { KernelArm } from "@lanegate/schema";
import { KernelError } from "../../errors.js";

/** What the `kernel` of a compiled arm names, as in `rms.cu:rms_norm<<<rows, 256>>>(out, x, n)`. */
export interface CompiledTarget {
  readonly file: string;
  /** In lower case, with its dot. */
  readonly extension: string;
  readonly entry: string | undefined;
  /** What stood between `<<<` and `>>>`. */
  readonly launch: string | undefined;
  /** What stood in parentheses. */
  readonly written: string | undefined;
}

const FILE = String.raw`(?<file>[^:]+?\.(?:c|cc|cpp|cxx|cu|cl|sycl|cubin|ptx|so(?:\.\d+)*))`;
const ENTRY = String.raw`(?<entry>[A-Za-z_][\w:]*(?:\s*<(?!<).*?>)?)`;
const TARGET = new RegExp(
  String.raw`^${FILE}(?::\s*${ENTRY}\s*(?:<<<(?<launch>.*)>>>)?\s*(?:\((?<written>.*)\))?)?$`,
  "is",
);

/** `null` for anything else, such as `library.so:namespace::op`, which is PyTorch's. */
export function parseCompiled(kernel: string): CompiledTarget | null {
  const { file, entry, launch, written } = TARGET.exec(kernel.trim())?.groups ?? {};
  if (file === undefined) return null;
  const extension = extname(file.replace(/(?:\.\d+)+$/, "")).toLowerCase();
  return extension === ".so" && entry?.includes("::") ? null : { file, extension, entry, launch, written };
}

/** Whether it is meant as one, well written or not. */
export function namesSource(kernel: string): boolean {
  return parseCompiled(kernel) !== null || /\.(?:c|cc|cpp|cxx|cu|cl|sycl):/i.test(kernel);
}

export function invalidArm({ kernel }: KernelArm, message: string, cause?: unknown): KernelError {
  return new KernelError("input", "invalid_arm", `${parseCompiled(kernel)?.file ?? kernel}: ${message}`, { cause });
}
