import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { lanegate } from "#testing/cli";
import { describeNeeding, REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";

const probe = ["-c", "import importlib.util as u; assert u.find_spec('torch')"];
const hasTorch = spawnSync(process.env.LANEGATE_PYTHON || "python3", probe).status === 0;
const SLOW = { timeout: 600_000 };

function folder() {
  const cwd = scratchDir();
  cpSync(join(REPO_ROOT, "examples/formats"), join(cwd, "s"), { recursive: true });
  const run = async (line) => {
    const { code, stdout, stderr } = await lanegate(`kernel ${line} --device cpu --threads 1 --json`.split(" "), {
      cwd,
    });
    return { code, stderr, ...JSON.parse(stdout) };
  };
  return { cwd, run };
}

const CRASH_AT_ITS_LINE = /on the inputs as given, .* SIGABRT.*at scaled_linear_crash.py:\d+$/s;

describeNeeding("Python with torch", hasTorch, "other judges' formats", () => {
  it("are judged as a suite, which goes on past a crash and resumes", SLOW, async () => {
    const { cwd, run } = folder();
    const solution = readFileSync(join(cwd, "s/scaled_linear_folded.py"), "utf8");
    writeFileSync(join(cwd, "s/scaled_linear_capped.py"), solution.replace(".relu_()", ".clamp(0, 6)"));
    writeFileSync(join(cwd, "s/scaled_linear_crash.py"), solution.replace(".relu_()", " + __import__('os').abort()"));
    const suite = "suite s --untimed --size features=24 --jobs 2";
    const first = await run(suite);
    expect([first.code, first.share_right]).toEqual([1, 0.5]);
    expect(first.items).toMatchObject([
      { name: "l2_norm_rsqrt.json", outcome: "right", format_verdict: { name: "FlashInfer-Bench", passed: true } },
      { name: "scaled_linear_capped.py", outcome: "wrong", format_verdict: { name: "KernelBench", passed: true } },
      { name: "scaled_linear_crash.py", outcome: "wrong", reason: expect.stringMatching(CRASH_AT_ITS_LINE) },
      { name: "scaled_linear_folded.py", outcome: "right", cases: [{ sizes: { features: 24, scale_shape: [24] } }] },
    ]);
    expect(readFileSync(first.report.markdown, "utf8")).toContain("2 of 4 right");

    const again = await run(suite);
    expect([again.items, again.stderr]).toEqual([first.items, ""]);
    appendFileSync(join(cwd, "s/scaled_linear_crash.py"), "# edited\n");
    expect((await run("suite s --merge")).headline).toBe("2 of 4 right (50%); 1 not run");
  });

  it("give a FlashInfer trace for each workload", SLOW, async () => {
    const { cwd, run } = folder();
    const files = "--problem s/l2_norm.json --workloads s/l2_norm.jsonl --kernel s/l2_norm_rsqrt.json";
    // Two blocks are too few to call it slower.
    const { figures } = await run(`bench ${files} --blocks 2 --cycles 1 --trace out/t.jsonl`);
    const traces = readFileSync(join(cwd, "out/t.jsonl"), "utf8").trim().split("\n");
    expect(traces.map((line) => JSON.parse(line))).toMatchObject(
      figures.cases.map(({ sizes, timing, calls }) => ({
        definition: "l2_norm",
        solution: "l2_norm_rsqrt",
        workload: { uuid: `rows-${sizes.rows}`, axes: { rows: sizes.rows } },
        evaluation: { status: "PASSED", performance: { latency_ms: timing.candidate_ms / calls } },
      })),
    );
    expect(traces).toHaveLength(2);
  });
});
