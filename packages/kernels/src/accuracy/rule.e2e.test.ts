import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { describeWithShared, REPO_ROOT, sharedPath } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { describeWithPython, python } from "../torch/testing/python.js";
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
  bend: `constants = ["w", "s"]
def inputs(): return dict(x=torch.randn(64, 128).bfloat16(), w=torch.randn(256, 128).bfloat16(), s=torch.randn(256).bfloat16())
def reference(x, w, s): return (x.float() @ w.float().T * s).relu().to(x.dtype)
def right_folded(x, w, s): return (x @ (w * s[:, None]).T).relu()
def wrong_leaky(x, w, s): return torch.nn.functional.leaky_relu(x @ w.T * s)`,
  zero_state: `def inputs(): return dict(cache=torch.zeros(8, 4), x=torch.randn(2, 4))
def reference(cache, x): cache[3:5] = x
def wrong_adds(cache, x): cache[3:5] += x`,
  tile_end: `def inputs(): return dict(x=torch.randn(2, 2304).bfloat16())
def reference(x): return x.float().square().mean(-1).rsqrt().to(x.dtype)
def wrong_loses_one(x): return reference(x * (torch.arange(2304) != 1023))`,
  top_p: `def inputs(): return dict(x=3 * torch.randn(2, 200))
def _without(x, order, dropped): return x.masked_fill(dropped.scatter(1, order, dropped), -torch.inf)
def reference(x):
    ranked, order = x.sort(descending=True)
    return _without(x, order, ranked.softmax(-1).cumsum(-1) - ranked.softmax(-1) > 0.9013)
def right_ascending(x): return _without(x, x.argsort(), x.sort().values.softmax(-1).cumsum(-1) < 1 - 0.9013)
def wrong_keeps_all(x): return x.clone()`,
  sink: `leave_alone = ["x", "sink"]
def inputs(): return dict(x=torch.zeros(2, 256), v=(128 * torch.randn(256, 40)).half(), sink=torch.tensor([[18.0], [0]]))
def reference(x, v, sink): return (torch.cat([x, sink], -1).softmax(-1)[:, :-1] @ v.float()).half()
def right_weights_in_half(x, v, sink):
    p = (x - sink).exp()
    return (p.half().float() @ v.float() / (p.sum(-1, keepdim=True) + 1)).half()
def wrong_no_sink(x, v, sink): return (x.softmax(-1) @ v.float()).half()`,
  log_of_weights: `def inputs(): return dict(x=(4 * torch.randn(4, 512)).half())
def reference(x): return (x.float().softmax(-1) + 1e-30).log().half()
def wrong_tail(x):
    p = x.float().softmax(-1)
    return (p.where(p > 1e-8, p / 3) + 1e-30).log().half()`,
  integer_product: `def inputs(): return dict(a=torch.randint(-99, 99, (16, 8)), s=torch.randn(16, 64).half(), t=torch.randn(16, 64).half())
def reference(a, s, t): return ((a @ a.T).float() / 1024 @ (s.float() * t.float())).half()
def right_rounded_scales(a, s, t): return ((a @ a.T).float() / 1024 @ (s * t).float()).half()
constants = ["s", "t"]`,
  backward: `def inputs(): return dict(x=torch.randn(64))
def reference(x):
    x = x.detach().requires_grad_()
    x.sin().sum().backward()
    return x.grad
def right_by_hand(x): return x.cos()`,
  mx_scales: `def inputs(): return dict(x=torch.randn(8, 32))
def reference(x): return x.abs().amax(-1).log2().floor().exp2().to(torch.float8_e8m0fnu)
def right_negated(x): return reference(-x)
def wrong_doubled(x): return reference(2 * x)`,
  part_of_an_update: `def inputs(): return dict(x=torch.randn(4, 8))
def reference(x): return x.mul_(2)[:, :4]
def right_copied(x): return x.add_(x)[:, :4].clone()
def wrong_other_half(x): return x.add_(x)[:, 4:].clone()`,
};

const IN_PARTS = `import importlib, sys, torch
sys.path.insert(0, "python")
from lanegate_torch.accuracy import Options, families, vary
inner = importlib.import_module("lanegate_torch.accuracy.families")
inputs, options = dict(x=torch.arange(-40.0, 320).view(3, 120)[:, ::2], y=torch.ones(5)), Options()
names = [name for name in families(inputs, options) if not any(word in name for word in ("random", "spread", "powers"))]
whole = [vary(inputs, name, options)["x"] for name in names]
inner.part_size, inner._LARGE_BYTES = lambda _: 7, 100
parts = [vary(inputs, name, options)["x"] for name in names]
print(all(map(torch.allclose, whole, parts)), [name[0] for name, x in zip(names, parts) if x is inputs["x"]].count("x"))
print(vary(inputs, "y times 128", options)["x"] is inputs["x"], *families(inputs, options, 0.01), sep=", ")`;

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

  it("varies a large input in parts, copies it only to change it, and affords fewer families", () => {
    expect(python(IN_PARTS, join(REPO_ROOT, "packages/kernels")).split("\n")).toEqual([
      "True 0",
      "True, as given, each input with spikes at its edges, each input with random signs",
    ]);
  });

  describeWithShared("on the shared problems", () => {
    it("agrees with every label", { timeout: SLOW }, async () => {
      const scored = await scoreFolder(sharedPath("cases/problems"));
      expect([scored.length > 0, misjudged(scored)]).toEqual([true, []]);
    });
  });
});
