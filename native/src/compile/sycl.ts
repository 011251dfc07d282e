import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { NativeError } from "../errors.js";
import { type Compiler, defineFlags } from "./compiler.js";
import { type Command, compileFile, findCommand, foldersOf, LINK_FLAGS, runCommand } from "./program.js";

const RUNTIMES = {
  gpu: "Arc needs Intel's compute runtime with Level Zero",
  cpu: "Install Intel's OpenCL runtime (intel-opencl-rt), and name its folder of .icd files with OCL_ICD_VENDORS",
};

export const syclCompiler: Compiler = {
  describe: () => runCommand(command(), ["--version"]).stdout.split("\n")[0] ?? "",

  compile(source) {
    const icpx = command();
    // Intel's compiler reorders and fuses arithmetic unless it is told not to.
    const own = ["-fsycl", "-O3", "-ffp-model=precise", "-ffp-contract=off", "-Wno-overriding-option", ...LINK_FLAGS];
    const flags = [...own, ...defineFlags(source), ...(source.flags ?? [])];
    // So that a worker finds this compiler's runtime without setvars.sh.
    const runtime = `-Wl,-rpath,${join(dirname(realpathSync(icpx[0])), "../lib")}`;
    const includes = foldersOf(source).flatMap((dir) => ["-iquote", dir]);
    return { ...compileFile(icpx, source, "kernel.cpp", (file) => [file, ...includes, ...flags, runtime]), flags };
  },
};

/** A missing runtime would otherwise show only when the kernel is loaded, and look like its fault. */
export function requireSyclDevice(kind: "cpu" | "gpu"): void {
  const lister = join(dirname(realpathSync(command()[0])), "sycl-ls");
  const listed = existsSync(lister) ? runCommand([lister], []).stdout : null;
  if (listed === null || listed.includes(`:${kind}`)) return;
  const found = listed.trim() || "nothing";
  throw new NativeError(
    "backend_unavailable",
    `SYCL sees no ${kind.toUpperCase()} device. ${RUNTIMES[kind]}. sycl-ls lists ${found}`,
  );
}

function command(): Command {
  const { LANEGATE_SYCL_COMPILER: chosen, CXX = "", ONEAPI_ROOT = "/opt/intel/oneapi" } = process.env;
  const usual = [...(/icpx|-fsycl/.test(CXX) ? [CXX] : []), "icpx", join(ONEAPI_ROOT, "compiler/latest/bin/icpx")];
  return findCommand(
    chosen ? [chosen] : usual,
    (tried) =>
      `No SYCL compiler was found (tried ${tried}). Install Intel's oneAPI DPC++ compiler, or conda-forge's ` +
      "dpcpp_linux-64. LANEGATE_SYCL_COMPILER names one in an unusual place.",
  );
}
