import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { describeWithShared, REPO_ROOT, sharedPath } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { describeWithPython } from "../torch/testing/python.js";
import { passes, scoreFolder } from "./testing/score.js";

const SLOW = 600_000;

const misjudged = (scored) =>
  scored
    .filter(({ kernel, rules }) => passes(rules.ours) !== kernel.startsWith("right_"))
    .map(({ problem, kernel, rules }) => `${problem}:${kernel}: ${rules.ours.map(({ summary }) => summary)}`);

const AWKWARD = {
  constant: `def inputs(): return dict(x=torch.randn(8, 64))
def reference(x): return x.clamp(max=0).relu()
def right_zeros(x): return torch.zeros_like(x)`,
  logarithm: `def inputs(): return dict(p=torch.rand(4, 64) + 0.5)
def reference(p): return p.log().sum(-1)
def right_in_base_two(p): return p.log2().sum(-1) * 0.6931471805599453
def wrong_guarded(p): return (p + 1e-6).log().sum(-1)`,
  numpy_only: `def inputs(): return dict(x=torch.randn(4, 256))
def reference(x): return torch.from_numpy(x.numpy().sum(-1))
def right_backwards(x): return x.flip(-1).sum(-1)
def wrong_short(x): return x[:, 1:].sum(-1)`,
  own_weights: `layers = torch.nn.Sequential(torch.nn.Conv1d(2, 4, 3), torch.nn.Conv1d(4, 4, 3))
def inputs(): return dict(x=torch.randn(2, 2, 16))
def reference(x): return layers(x)
def right_a_row_at_a_time(x): return torch.stack([layers(row) for row in x])
def wrong_half_inputs(x): return layers(x.half().float())`,
  fp8_inputs: `def inputs(): return dict(a=torch.randn(4, 128).to(torch.float8_e4m3fn))
def reference(a): return (a.float() @ a.float().T).bfloat16()
def right_in_bf16(a): return a.bfloat16() @ a.bfloat16().T
def wrong_fewer_bits(a): return reference(a.float().to(torch.float8_e5m2))`,
  unordered: `def inputs(): return dict(x=torch.randn(8, 100).bfloat16())
def reference(x): return tuple(x.topk(6, sorted=False))
def right_ascending(x): return tuple(each.flip(-1) for each in x.topk(6))
def wrong_values_apart(x): return x.topk(6).values.flip(-1), x.topk(6).indices`,
};

describeWithPython(["torch", "numpy"], "the accuracy rule", () => {
  it("passes every right example, and fails every wrong one, where allclose does not", { timeout: SLOW }, async () => {
    const scored = await scoreFolder(join(REPO_ROOT, "examples/problems"));
    expect(misjudged(scored)).toEqual([]);
    expect(new Set(scored.map(({ problem }) => problem)).size).toBe(12);
    expect(scored.flatMap(({ rules }) => rules.ours.flatMap(({ warnings }) => warnings))).toEqual([]);
    expect(scored.some(({ kernel, rules }) => kernel.startsWith("wrong_") && passes(rules.by_dtype))).toBe(true);
  });

  it("copes with awkward references, and says what it could not do", { timeout: SLOW }, async () => {
    const dir = scratchDir();
    for (const [name, code] of Object.entries(AWKWARD)) writeFileSync(join(dir, `${name}.py`), `import torch\n${code}`);
    const scored = await scoreFolder(dir);
    expect(misjudged(scored)).toEqual([]);
    const warned = scored.flatMap(({ problem, kernel, rules }) =>
      kernel.startsWith("right_") ? rules.ours[0].warnings.map((each) => `${problem}: ${each}`) : [],
    );
    expect(warned.sort()).toEqual([
      "constant: this problem cannot tell right from wrong: filling out with zeros would pass",
      expect.stringMatching(/^numpy_only: the reference cannot be run in float64/),
    ]);
  });

  describeWithShared("on the shared problems", () => {
    it("agrees with every label", { timeout: SLOW }, async () => {
      const scored = await scoreFolder(sharedPath("cases/problems"));
      expect([scored.length > 0, misjudged(scored)]).toEqual([true, []]);
    });
  });
});
