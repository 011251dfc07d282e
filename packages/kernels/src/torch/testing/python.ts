import { spawnSync } from "node:child_process";
import { describeNeeding } from "#testing/needs";

const PYTHON = process.env.LANEGATE_PYTHON || "python3";

/** Runs a script in `cwd`, and gives what it printed. */
export function python(script: string, cwd?: string): string {
  const { status, stdout, stderr } = spawnSync(PYTHON, ["-c", script], { cwd, encoding: "utf8" });
  if (status !== 0) throw new Error(stderr);
  return stdout.trim();
}

/** Only looks for the packages, since importing PyTorch takes seconds. */
export function describeWithPython(packages: string[], name: string, suite: () => void): void {
  const script = `import importlib.util as u; assert all(map(u.find_spec, ${JSON.stringify(packages)}))`;
  describeNeeding(`Python with ${packages.join(" and ")}`, spawnSync(PYTHON, ["-c", script]).status === 0, name, suite);
}
