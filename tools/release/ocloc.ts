// Compiles every OpenCL kernel of this repository for the Arc Pro B70, and fails on a spill or a fused multiply-add.
// Usage: npx tsx tools/release/ocloc.ts [FILE.cl...]    It needs no card. Without `ocloc` on PATH it fetches one with apt.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { findProgram, userDir } from "@lanegate/host";
import { BUILTIN_KERNELS, planBuiltin } from "@lanegate/native";
import { REPO_ROOT } from "../workspaces.js";

/** Plain `bmg` is the smaller chip. */
const DEVICE = ["-device", "bmg-g31"];
const BUILDS = [
  { dtype: "bf16", shape: { tokens: 8, topk: 10, hidden: 3072 } },
  { dtype: "fp16", shape: { tokens: 8, topk: 10, hidden: 3072 } },
  { dtype: "bf16", shape: { tokens: 8192, topk: 16, hidden: 7168 } },
  { dtype: "fp16", shape: { tokens: 5, topk: 3, hidden: 1031 } },
] as const;

interface Unit {
  readonly name: string;
  readonly text: string;
}

function findOcloc(): string {
  const fetched = join(userDir("cache"), "ocloc");
  const installed = findProgram("ocloc");
  if (!installed && !existsSync(join(fetched, "ocloc"))) {
    execFileSync(join(REPO_ROOT, "tools/release/fetch-ocloc.sh"), [fetched], { stdio: "inherit" });
  }
  return installed ?? join(fetched, "ocloc");
}

function builtinUnits(): Unit[] {
  const device = { backend: "opencl", architecture: "" } as const;
  return BUILTIN_KERNELS.filter(({ name }) => name !== "tuned-finalize").flatMap(({ name }) =>
    BUILDS.map(({ dtype, shape }) => {
      const { source } = planBuiltin(name, { device, shape, dtype });
      const defines = Object.entries(source?.defines ?? {}).map(([key, value]) => `#define ${key} ${value}\n`);
      return { name: `${name} ${dtype} ${Object.values(shape).join("x")}`, text: defines.join("") + source?.text };
    }),
  );
}

/** Those that are not parts of a built-in kernel. */
function standaloneFiles(): string[] {
  const files = execFileSync("git", ["ls-files", "*.cl"], { cwd: REPO_ROOT, encoding: "utf8" }).split("\n");
  return files.filter((file) => file && (!file.startsWith("native/") || file.endsWith("probes.cl")));
}

function check(ocloc: string, { name, text }: Unit): void {
  const dir = mkdtempSync(join(tmpdir(), "lanegate-ocloc-"));
  try {
    writeFileSync(join(dir, "k.cl"), text);
    const run = (...args: string[]): string =>
      execFileSync(ocloc, [...args, ...DEVICE], { cwd: dir, encoding: "utf8" });
    run("compile", "-file", "k.cl", "-output", "k", "-output_no_suffix");
    run("disasm", "-file", "k.bin", "-dump", "dump");
    const info = readFileSync(join(dir, "dump/.ze_info"), "utf8").split(/^(?=\w)/m);
    const kernels = (info.find((part) => part.startsWith("kernels:")) ?? "").split(/^ {2}- name: +/m).slice(1);
    if (kernels.length === 0) throw new Error("no kernel was found in the binary");
    for (const kernel of kernels) report(name, kernel, join(dir, "dump"));
  } catch (error) {
    console.log(`FAIL  ${name}: ${error instanceof Error && "stdout" in error ? error.stdout : error}`);
    process.exitCode = 1;
  } finally {
    rmSync(dir, { recursive: true });
  }
}

function report(name: string, info: string, dumpDir: string): void {
  const entry = info.split("\n")[0];
  const read = (key: string): number => Number(new RegExp(`${key}: +(\\d+)`).exec(info)?.[1] ?? 0);
  const listing = readdirSync(dumpDir).find((file) => file === `.text.${entry}.asm`);
  if (!listing) throw new Error(`${entry} was not disassembled`);
  const fused = readFileSync(join(dumpDir, listing), "utf8").match(/\bmad \(.*:f\b/g)?.length ?? 0;
  const spilled = read("spill_size") + read("private_size");
  if (spilled + fused > 0) process.exitCode = 1;
  const facts = `SIMD ${read("simd_size")}, ${read("grf_count")} registers, ${spilled} bytes spilled, ${fused} fused`;
  console.log(`${spilled + fused > 0 ? "FAIL" : "pass"}  ${name}, ${entry}: ${facts}`);
}

const ocloc = findOcloc();
console.log(`ocloc ${execFileSync(ocloc, ["--version"], { encoding: "utf8" }).trim()}, ${DEVICE[1]}`);
const given = process.argv.slice(2);
const fileUnit = (base: string) => (name: string) => ({ name, text: readFileSync(resolve(base, name), "utf8") });
const units =
  given.length > 0 ? given.map(fileUnit(".")) : [...builtinUnits(), ...standaloneFiles().map(fileUnit(REPO_ROOT))];
for (const unit of units) check(ocloc, unit);
