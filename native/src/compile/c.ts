import { type Compiler, type CompilerOutput, defineFlags } from "./compiler.js";
import { type Command, compileFile, findCommand, foldersOf, LINK_FLAGS, runCommand } from "./program.js";
import type { KernelSource } from "./types.js";

export const cCompiler: Compiler = {
  describe: () => runCommand(commandFor(false), ["--version"]).stdout.split("\n")[0] ?? "",
  compile: (source) => run(source, []),
};

export function isCpp({ path }: KernelSource): boolean {
  return /\.(cc|cpp|cxx)$/i.test(path);
}

/** The text that the compiler proper would see, or `null` if it does not get so far. */
export function preprocess(source: KernelSource): string | null {
  const { binary } = run(source, ["-E", "-P", "-w"]);
  return binary && new TextDecoder().decode(binary);
}

function run(source: KernelSource, stage: readonly string[]): CompilerOutput {
  const flags = ["-O3", "-ffp-contract=off", ...LINK_FLAGS, ...defineFlags(source), ...(source.flags ?? []), "-lm"];
  const includes = foldersOf(source).flatMap((dir) => ["-iquote", dir]);
  const cpp = isCpp(source);
  const argsFor = (file: string): string[] => [...(cpp ? [file] : ["-x", "c", file, "-x", "none"]), ...includes];
  const name = cpp ? "kernel.cpp" : "kernel.c";
  return { ...compileFile(commandFor(cpp), source, name, (file) => [...argsFor(file), ...flags, ...stage]), flags };
}

/** A C++ compiler compiles C too, and may be all that the machine has. */
function commandFor(cpp: boolean): Command {
  const variable = cpp ? "CXX" : "CC";
  const chosen = process.env[variable]?.trim();
  const lines = chosen ? [chosen] : [...(cpp ? [] : ["cc", "gcc", "clang"]), "c++", "g++", "clang++"];
  return findCommand(
    lines,
    (tried) => `No compiler was found (tried ${tried}). Install gcc or clang, or set ${variable}.`,
  );
}
