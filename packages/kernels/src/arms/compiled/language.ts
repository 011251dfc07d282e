import { readFileSync } from "node:fs";
import { decodeText } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import type { CompiledTarget } from "./target.js";

/** `library` is one that its owner built, in any language. */
export type Language = "c" | "sycl" | "cuda" | "opencl" | "library";

const BY_EXTENSION: Record<string, Language> = {
  ".sycl": "sycl",
  ".cu": "cuda",
  ".cubin": "cuda",
  ".ptx": "cuda",
  ".cl": "opencl",
  ".so": "library",
};
const USES_SYCL = /^\s*#\s*include\s*[<"](?:\w+\/)?sycl\.hpp|^(?!\s*(?:\/[/*]|\*)).*\bsycl::queue\b/m;

/** By its extension, but that SYCL is usually kept in .cpp files. */
export function languageOf({ file, extension }: CompiledTarget, baseDir: string): Language {
  const path = resolveUserPath(file, baseDir);
  const mayBeSycl = /^\.c(?:c|pp|xx)$/.test(extension);
  return BY_EXTENSION[extension] ?? (mayBeSycl && USES_SYCL.test(textOf(path)) ? "sycl" : "c");
}

export function isBinary({ extension }: CompiledTarget): boolean {
  return [".so", ".cubin", ".ptx"].includes(extension);
}

/** Whoever compiles it says why it cannot be read. */
function textOf(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch {
    return "";
  }
}
