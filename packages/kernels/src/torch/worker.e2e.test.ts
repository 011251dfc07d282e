import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { ArmSession } from "../arms/session.js";
import { profileResultSchema } from "../counters/profile-result.js";
import { caseLanes } from "../lane/lane.js";
import { folderWith, phaseA, smallLane } from "./testing/lane.js";
import { describeWithPython } from "./testing/python.js";

const OPS = `import ctypes, importlib, torch
def double(x): return x * 2
def one_ulp_up(out, x): out.copy_((x * 2).view(torch.int16).add(1).view(x.dtype))
def add_norm(x, residual): return (x + residual).neg(), x + residual
def add_norm_in_place(out, x, residual):
    torch.neg(residual.add_(x), out=out)
    return out, residual
def widened(x): return x.float() * 2
def raises(x): return x.view(5)
def crashes(x): ctypes.string_at(0)
def imports_late(x): return importlib.import_module("late").f(x)
def compiled_times(out, x, FACTOR=3): out.copy_(x * FACTOR if torch.compiler.is_compiling() else x)
answers = {}
def remembers(x): return answers.setdefault(x.data_ptr(), x * 2).clone()
def skips_a_row(x):
    out = torch.empty_like(x)
    out[1:] = x[1:] * 2
    return out
def with_eps(x, eps): return x * 2
def with_factor(x, by: float | None): return x * by
`;
const x = { shape: [4, 32], dtype: "bfloat16", range: [1, 100] };
const tensors = { inputs: { x }, epochs: 4 };

describeWithPython(["torch"], "the PyTorch worker", () => {
  const dir = folderWith({ "my-ops.py": OPS, "late.py": "def f(x): return x * 2" });
  const against = (candidate: unknown, more = {}) => ({
    control: "my-ops.py:double",
    candidate,
    tensors: { ...tensors, ...more },
  });

  it("has a built-in control that is exact for gather-finalize in FP16, as a C kernel is", async () => {
    const candidate = { kernel: "tuned-finalize", backend: "cpu" };
    const { faults, figures } = await phaseA(dir, {
      op: "gather-finalize",
      candidate,
      corpus: { hidden: 64, dtype: "fp16" },
    });
    expect(faults).toEqual([]);
    expect(figures).toMatchObject({ exact: true });
  });

  it("allows a declared tolerance, and then does not say exact", async () => {
    const { faults, figures, headline } = await phaseA(dir, against("my-ops.py:one_ulp_up", { tolerance_ulp: 1 }));
    expect(faults).toEqual([]);
    expect(figures).toMatchObject({ exact: false, ulp_tolerance: 1 });
    expect(headline).toContain("within 1 ULP");
    expect(headline).not.toContain("exact");
  });

  it("compares an arm that overwrites an input with one that returns the new value", async () => {
    const inputs = { x, residual: { ...x, in_place: true } };
    const keys = against("my-ops.py:add_norm_in_place", { inputs, outputs: { out: { like: "x" } } });
    expect((await phaseA(dir, { ...keys, control: "my-ops.py:add_norm" })).faults).toEqual([]);
  });

  it("runs an arm under torch.compile, with a define as its keyword", async () => {
    const candidate = { kernel: "my-ops.py:compiled_times", compile: true, defines: { FACTOR: 2 } };
    expect((await phaseA(dir, against(candidate))).faults).toEqual([]);
  });

  it.each(["one_ulp_up", "remembers", "skips_a_row"])("finds that %s is not exact", async (name) => {
    expect((await phaseA(dir, against(`my-ops.py:${name}`))).conclusion).toBe("inexact");
  });

  it.each([
    ["widened", "`out` must be bfloat16 [4, 32] on cpu, but it returned float32 [4, 32] on cpu"],
    ["with_eps", "its parameter `eps` has no value"],
    ["with_factor", "its parameter `by` has no value"],
    ["raises", "RuntimeError: shape '[5]' is invalid for input of size 128 (from my-ops.py:9)"],
    ["imports_late", "late.py, so it was not hashed: list it in the arm's `sources`"],
    ["crashes", "SIGSEGV"],
  ])("says in a smoke test what is wrong with %s", async (name, message) => {
    const { headline, card } = await phaseA(dir, against(`my-ops.py:${name}`), "smoke");
    expect(headline).toContain(message);
    if (name !== "crashes") return;
    expect(card.candidate.output).toContain("in crashes");
    expect(headline).toMatch(/at my-ops.py:\d+$/);
  });

  it("counts the calls of Phase B, which the arm's own tally confirms", async () => {
    const tally =
      "import atexit, sys\nmade = []\ndef f(x):\n    made.append(1)\n    return x + 1\natexit.register(lambda: print(len(made), file=sys.stderr))";
    const lane = await smallLane(folderWith({ "k.py": tally }), { control: "k.py:f", candidate: "k.py:f", tensors });
    const session = await ArmSession.spawn(lane.cards[0].candidate, lane);
    await session.open();
    await session.load();
    const [only] = caseLanes(lane);
    const examiner = await only.workload.examiner(only, lane.cards[0]);
    session.assign({ role: "candidate", lane: only, examiner });
    await session.stage([await examiner.sample({ kind: "epoch", number: 0 })]);
    const { results } = await session.worker.ask([{ do: "profile", calls: [0, 0, 0], cycles: 5 }]);
    await session.close();
    expect(profileResultSchema.parse(results[0])).toMatchObject({ calls: 15, driver: null });
    expect(session.worker.output.text()).toBe("15\n");
  });

  it("runs the source that was hashed, not what is on disk by then, and measures the floor and the bandwidth", async () => {
    const own = folderWith({
      "k.py": "import inspect, sys\ndef f(x): return x\nprint(inspect.getsource(f), file=sys.stderr)",
    });
    const lane = await smallLane(own, { control: "k.py:f", candidate: "k.py:f", tensors });
    writeFileSync(join(own, "k.py"), "raise SystemExit('edited')");
    const session = await ArmSession.spawn(lane.cards[0].candidate, lane);
    await session.open();
    await session.load();
    const floor = { do: "floor", calls: 3, cycles: 2, mode: "eager" } as const;
    const { results } = await session.worker.ask([floor, { do: "bandwidth" }, { do: "evict" }]);
    await session.close();
    expect(session.worker.output.text()).toContain("def f(x): return x");
    expect(session.device).toMatchObject({ kind: "cpu", keeps_subnormals: true });
    expect(results[0].elapsed_ms).toBeGreaterThan(0);
    expect(results[1].bytes_per_second).toBeGreaterThan(1e7);
  });
});
