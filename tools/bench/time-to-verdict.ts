// Times `kernel bench` on a 1 x 4096 x 4096 BF16 GEMV beside a plain script with allclose and do_bench. Every run
// meets a newly edited kernel, so Triton compiles it each time. It needs a GPU.
// Usage: npx tsx tools/bench/time-to-verdict.ts [RUNS]
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "@lanegate/core/stats";
import { REPO_ROOT } from "../workspaces.js";

const PLAIN_SCRIPT = `import torch
from triton.testing import do_bench
from gemv import inputs, reference
from kernel import gemv

given = {name: tensor.cuda() for name, tensor in inputs(n=4096, k=4096).items()}
assert torch.allclose(gemv(**given), reference(**given), atol=1e-2, rtol=1e-2)
print(do_bench(lambda: reference(**given)) / do_bench(lambda: gemv(**given)))
`;
const CLI = join(REPO_ROOT, "apps/runner/dist/cli.js");
const BENCH = [
  CLI,
  "kernel",
  "bench",
  "--problem",
  "gemv.py",
  "--kernel",
  "kernel.py:gemv",
  "--size",
  "n=4096",
  "--json",
];

const runs = Number(process.argv[2] ?? 3);
const dir = mkdtempSync(join(tmpdir(), "lanegate-bench-"));
const env = { ...process.env, XDG_STATE_HOME: dir };
cpSync(join(REPO_ROOT, "apps/runner/examples/gemv"), dir, { recursive: true });
writeFileSync(join(dir, "plain.py"), PLAIN_SCRIPT);
const source = readFileSync(join(dir, "triton_gemv.py"), "utf8");

function edit(): void {
  writeFileSync(
    join(dir, "triton_gemv.py"),
    source.replace("    sums = ", `    _edit = ${Date.now() % 1e9}\n    sums = `),
  );
}

/** A verdict is a pass, or a fail on speed alone. */
function requireVerdict(json: string): void {
  const { figures, headline, error } = JSON.parse(json);
  if (figures?.cases?.[0]?.right !== "pass") throw new Error(headline ?? error.message);
}

/** Shown at once, so that a run that is cut short has told something. */
function lap(name: string, startedMs: number): number {
  const elapsed = (performance.now() - startedMs) / 1000;
  console.error(`${name}: ${elapsed.toFixed(1)} s`);
  return elapsed;
}

function seconds(program: string, args: readonly string[], check: (stdout: string) => void): number {
  edit();
  const startedMs = performance.now();
  const { stdout, stderr } = spawnSync(program, args, { cwd: dir, env, encoding: "utf8" });
  if (stdout === "") throw new Error(stderr);
  check(stdout);
  return lap(basename(program), startedMs);
}

/** From each save to its verdict. An edit takes a person longer than the next workers need to start. */
async function watchedSeconds(editingMs: number): Promise<number[]> {
  const child = spawn(process.execPath, [...BENCH, "--watch"], { cwd: dir, env, stdio: ["ignore", "pipe", "ignore"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const times: number[] = [];
  try {
    requireVerdict((await lines.next()).value);
    while (times.length < runs) {
      await sleep(editingMs);
      const startedMs = performance.now();
      edit();
      requireVerdict((await lines.next()).value);
      times.push(lap("--watch", startedMs));
    }
  } finally {
    child.kill("SIGINT");
    await once(child, "exit");
  }
  return times;
}

try {
  const plainly = (): number => seconds(process.env.LANEGATE_PYTHON || "python3", ["plain.py"], () => {});
  // The first run fills the disk's cache, and builds Triton's own launcher.
  plainly();
  const pairs = Array.from({ length: runs }, () => [plainly(), seconds(process.execPath, BENCH, requireVerdict)]);
  const [plain = [], bench = []] = [0, 1].map((at) => pairs.map((pair) => pair[at] ?? 0));
  const rows = { "plain script": plain, "kernel bench": bench, "--watch": await watchedSeconds(1000 * median(plain)) };
  for (const [name, times] of Object.entries(rows)) {
    const all = times.map((each) => each.toFixed(1)).join(", ");
    console.log(
      `${name.padEnd(14)}${median(times).toFixed(1)} s  ${(median(times) / median(plain)).toFixed(2)}x  (${all})`,
    );
  }
} finally {
  rmSync(dir, { recursive: true });
}
