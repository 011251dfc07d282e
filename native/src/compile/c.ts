import { type SpawnSyncReturns, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { findProgram } from "@lanegate/host";
import { NativeError } from "../errors.js";
import { type Compiler, defineFlags, markedText } from "./compiler.js";

const TIMEOUT_MS = 300_000;
const CPP_FILE = /\.(cc|cpp|cxx)$/i;

/** A misspelt call fails now, and not when the library is first loaded. */
const LINK_FLAGS = ["-fPIC", "-shared", ...(process.platform === "darwin" ? [] : ["-Wl,-z,defs"])];

export const cCompiler: Compiler = {
  describe: () => run(false, ["--version"]).stdout.split("\n")[0] ?? "",

  compile(source) {
    const isCpp = CPP_FILE.test(source.path);
    const flags = ["-O3", "-ffp-contract=off", ...LINK_FLAGS, ...defineFlags(source), ...(source.flags ?? []), "-lm"];
    const includes = isAbsolute(source.path) ? ["-iquote", dirname(source.path)] : [];
    const dir = mkdtempSync(join(tmpdir(), "lanegate-compile-"));
    try {
      const library = join(dir, "kernel.so");
      const args = ["-x", isCpp ? "c++" : "c", "-", "-x", "none", ...includes, ...flags, "-o", library];
      const result = run(isCpp, args, markedText(source));
      const log = result.stdout + result.stderr + (result.status === null ? (result.error?.message ?? "") : "");
      return { binary: result.status === 0 ? readFileSync(library) : null, flags, log };
    } finally {
      rmSync(dir, { recursive: true, force: true });
    }
  },
};

/** A C++ compiler compiles C too, and may be all that the machine has. */
function run(isCpp: boolean, args: readonly string[], input = ""): SpawnSyncReturns<string> {
  const variable = isCpp ? "CXX" : "CC";
  const chosen = process.env[variable]?.trim();
  const commands = chosen ? [chosen] : [...(isCpp ? [] : ["cc", "gcc", "clang"]), "c++", "g++", "clang++"];
  for (const command of commands) {
    const [name = "", ...own] = command.split(/\s+/);
    const program = findProgram(name);
    if (!program) continue;
    return spawnSync(program, [...own, ...args], { input, encoding: "utf8", timeout: TIMEOUT_MS, maxBuffer: 2 ** 26 });
  }
  const message = `No compiler was found (tried ${commands.join(", ")}). Install gcc or clang, or set ${variable}.`;
  throw new NativeError("compiler_unavailable", message);
}
