import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { json, lanegate } from "#testing/cli";
import { describeNeeding } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { scriptedClockEnv } from "#testing/scripted-clock";

const probe = ["-c", "import importlib.util as u; assert u.find_spec('torch')"];
const hasTorch = spawnSync(process.env.LANEGATE_PYTHON || "python3", probe).status === 0;

const PROBLEM = `import torch
cases = [dict(n=8, weight=3)]
constants = ["w"]
def inputs(n): return dict(x=torch.randn(2, n), w=torch.randn(4, n), order=torch.arange(2))
def reference(x, w, order): return x[order] @ w.T
def flops(n): return 16 * n
`;
const KERNEL = `def linear_setup(w): return dict(packed=w.T.contiguous())
def linear(x, packed, order): return (x[order, :, None] * packed).sum(1)
`;
const CAMPAIGN = `lane: packed weights
profile: quick
kernel:
  problem: p.py
  candidate: k.py:linear
  sizes: { n: [8, 24] }
  torch: { device: cpu }
  threads: 1
  timing: { blocks: 6, calls: 1, cycles: 1 }
`;

describeNeeding("Python with torch", hasTorch, "a problem's campaign", () => {
  it("spends nothing on a misfit, and then goes from prepare to a verified report", { timeout: 600_000 }, async () => {
    const cwd = scratchDir();
    const files = { "p.py": PROBLEM, "k.py": KERNEL.replace("sum(1)", "sum(2)"), "c.yaml": CAMPAIGN };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    const where = { cwd, env: scriptedClockEnv(/"kind":"reference"/) };
    const misfit = await lanegate(["prepare", "c.yaml"], where);
    expect([misfit.code, misfit.stderr]).toEqual([2, expect.stringContaining("k.py:2: `out` must be float32 [2, 4]")]);

    writeFileSync(join(cwd, "k.py"), KERNEL);
    for (const step of ["prepare", "freeze"]) expect(await json([step, "c.yaml"], where)).toMatchObject({ code: 0 });
    const run = await lanegate(["run", "c.yaml"], where);
    expect([run.code, run.stdout]).toEqual([0, expect.stringMatching(/4.00x .* right within rounding and faster/)]);
    expect(run.stdout).toContain("not tried: other values for `order`");

    // Evidence stands without the files that it came from.
    writeFileSync(join(cwd, "p.py"), "");
    expect(await json(["verify", "c.lanegate"], { cwd })).toMatchObject({ code: 0, verdict: "pass" });
    expect((await lanegate(["report", "c.lanegate"], { cwd })).code).toBe(0);
    expect(readFileSync(join(cwd, "c.lanegate/report.html"), "utf8")).toMatch(/n=8.*n=24/s);
  });
});
