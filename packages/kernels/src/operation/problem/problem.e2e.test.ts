import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { kernelSectionSchema } from "@lanegate/schema";
import { afterAll, expect, it } from "vitest";
import { Workshop } from "../../arms/workshop.js";
import { retimed } from "../../lane/cases.js";
import { observePhaseA } from "../../phase-a/observe.js";
import { benchInAnyMode } from "../../quick/bench.js";
import { checkKernel } from "../../quick/check.js";
import { prepareQuickly } from "../../quick/common.js";
import { watchKernel } from "../../quick/watch.js";
import { folderWith } from "../../torch/testing/lane.js";
import { describeWithPython } from "../../torch/testing/python.js";

const HERE = fileURLToPath(new URL("./testing", import.meta.url));
const LONG = { timeout: 240_000 };
const ROW_SUM = `import torch
cases = [dict(n=300)]
def inputs(n): return dict(x=torch.randn(4, n).bfloat16())
def reference(x): return x.float().sum(-1).to(x.dtype)
`;

const IN_A_THREAD =
  "((c := __import__('ctypes').CDLL(None)).pthread_create(bytes(8), None, c.abort, None), c.sleep(60))[0]";
const KERNELS = `def same(x): return x
def greedy(a, b, c): pass
def stray(x, block): return x.sum(-1)
def changes(x): return x.mul_(2).sum(-1) / 2
`;

const workshop = new Workshop();
afterAll(() => workshop.close());

function sectionOf(problem, candidate, keys = {}) {
  return kernelSectionSchema.parse({ problem, candidate, torch: { device: "cpu" }, ...keys });
}

function checkEverything(name) {
  return checkKernel(sectionOf("everything.py", `everything.py:${name}`), { baseDir: HERE, workshop });
}

describeWithPython(["torch"], "a problem with every option", () => {
  it("passes a kernel with a setup, strided inputs and five outputs", LONG, async () => {
    const { verdict, headline, figures } = await checkEverything("packed");
    expect(verdict, headline).toBe("pass");
    expect(figures.exact).toBe(false);
    expect(figures.cases).toMatchObject([
      { name: "lengths=(3,1) d=8 dtype=bfloat16", weight: 3, right: "pass" },
      { name: "empty", weight: 1, right: "pass" },
    ]);
  });

  it("names the case, the inputs and the element where an input was not updated", LONG, async () => {
    const { verdict, figures } = await checkEverything("forgets_the_cache");
    expect([verdict, ...figures.cases.map(({ right }) => right)]).toEqual(["fail", "fail", "pass"]);
    expect(figures.cases[0].reason).toMatch(/as given, cache\[\d, \d\] is 0 and should be -?\d/);
  });

  it("keeps a setup from inputs that change", LONG, async () => {
    await expect(checkEverything("peeks")).rejects.toMatchObject({
      kind: "input",
      message: expect.stringMatching(/everything.py:\d+: the setup takes `x`, which may change/),
    });
  });
});

describeWithPython(["torch"], "bad input", () => {
  it.each([
    [ROW_SUM.replace("sum(-1)", "sum(5)"), {}, /^p.py:4: the reference, in the case n=300, raised IndexError/],
    [ROW_SUM, { sizes: { n: 2 ** 45 } }, /^p.py:3: `inputs`, in the case n=\d+, ran out of memory/],
    [
      ROW_SUM.replace("sum(-1)", "unique()"),
      { candidate: "reference" },
      /^p.py:4: the shape of the reference's result depends on/,
    ],
    [ROW_SUM.replace("x.float()", "__import__('os').abort()"), {}, /^p.py:4: the problem crashed with SIGABRT/],
    [ROW_SUM.replace("x.float()", IN_A_THREAD), {}, /^p.py:4: the problem crashed with SIGABRT/],
    [ROW_SUM, { sizes: { nn: 1 } }, /^p.py has no size `nn`; did you mean `n`\?/],
    [ROW_SUM.replace("cases", "CASES"), {}, /^p.py:3: `inputs` takes `n`, and no case gives it/],
    [ROW_SUM, { accuracy: { y: "exact" } }, /^p.py:4: `accuracy` names `y`, which is no output/],
    [ROW_SUM, { candidate: "k.py:stray" }, /k.py:3: a parameter that is named after no input gets the output `out`/],
    [ROW_SUM, { candidate: "k.py:greedy" }, /^k.py:2: cannot tell how to call it: it takes \(a, b, c\)/],
  ])("gets one message with the file and line (%#)", LONG, async (problem, keys, message) => {
    const baseDir = folderWith({ "p.py": problem, "k.py": KERNELS });
    await expect(checkKernel(sectionOf("p.py", "k.py:same", keys), { baseDir })).rejects.toMatchObject({
      kind: "input",
      message: expect.stringMatching(message),
    });
  });
});

describeWithPython(["torch"], "a kernel that writes", () => {
  it("may fill its output with one value, and return a copy too", LONG, async () => {
    const more = "def reference(x): return x == x\ndef both(out, x): return out.fill_(True).clone()\n";
    const options = { baseDir: folderWith({ "p.py": ROW_SUM + more }), workshop };
    expect((await checkKernel(sectionOf("p.py", "p.py:both"), options)).verdict).toBe("pass");
  });

  it("is told first that it changed its input, and not that its second call is wrong", LONG, async () => {
    const baseDir = folderWith({ "p.py": ROW_SUM, "k.py": KERNELS });
    expect((await checkKernel(sectionOf("p.py", "k.py:changes"), { baseDir, workshop })).headline).toMatch(
      /^k.py:changes changes its input: on the inputs as given, the candidate changed its input x; .*`in_place`$/,
    );
  });
});

describeWithPython(["torch"], "a kernel that a graph misses", () => {
  // A CPU has no graphs, so this one looks at how it is called.
  const kernel = `import sys
def missed(out, x):
    frame = sys._getframe()
    while "mode" not in frame.f_locals: frame = frame.f_back
    if frame.f_locals["mode"] == "eager": out.copy_(x.float().sum(-1))
`;

  it("is benchmarked with eager launches, and refused before a campaign is frozen", LONG, async () => {
    const section = sectionOf("p.py", "k.py:missed", { timing: { blocks: 1, calls: 1, cycles: 1 } });
    const eager = await prepareQuickly(section, { baseDir: folderWith({ "p.py": ROW_SUM, "k.py": kernel }), workshop });
    const lane = { ...eager, plan: retimed(eager.plan, () => ({ mode: "graph" })) };
    expect(await benchInAnyMode(lane, 1)).toMatchObject({
      gates: expect.arrayContaining([expect.objectContaining({ id: "accurate_while_timed", verdict: "pass" })]),
      timing: { mode: "eager" },
      warnings: expect.arrayContaining([expect.stringContaining("work on the default stream")]),
    });
    await expect(observePhaseA(lane, { mode: "smoke" })).rejects.toMatchObject({
      kind: "input",
      message: expect.stringMatching(/set timing.mode to eager$/),
    });
  });
});

describeWithPython(["torch"], "watching", () => {
  it("judges each save of a helper module, whatever the last one was", LONG, async () => {
    const saves = ["x.float().sum(-1).to(x.dtype)", "x.sum(", "x.sum(0)", "x[:, 1:].float().sum(-1).to(x.dtype)"];
    const helper = (at) => `def total(x): return ${saves[at]}\n`;
    const problem = `\ufeff${ROW_SUM.replaceAll("\n", "\r\n")}`;
    const baseDir = folderWith({ "p.py": problem, "k.py": "from helper import total\n", "helper.py": helper(0) });
    const section = sectionOf("p.py", "k.py:total");
    const [told, stop] = [[], new AbortController()];
    await watchKernel(section, { baseDir, signal: stop.signal }, async (options) => {
      told.push(await checkKernel(section, options).then(({ headline }) => headline, String));
      if (told.length === saves.length) stop.abort();
      else writeFileSync(join(baseDir, "helper.py"), helper(told.length));
    });
    expect(told).toEqual([
      "k.py:total is exact in 1 case of p.py",
      expect.stringContaining("helper.py:1: '(' was never closed"),
      expect.stringContaining("helper.py:1: `out` must be bfloat16 [4] on cpu, but it returned bfloat16 [300]"),
      expect.stringMatching(/^k.py:total is wrong: on the inputs as given, out\[\d\]/),
    ]);
  });
});
