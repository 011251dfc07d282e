import { fileURLToPath } from "node:url";
import { kernelSectionSchema } from "@lanegate/schema";
import { describe, expect, it } from "vitest";
import { idsOf, small, WHERE } from "../testing/lane.js";
import { folderWith } from "../torch/testing/lane.js";
import { describeWithPython } from "../torch/testing/python.js";
import { benchLane } from "./bench.js";
import { prepareQuickly } from "./common.js";

const kernel = fileURLToPath(new URL("../testing/shortcuts.c", import.meta.url));
const bench = async (section, where) => benchLane(await prepareQuickly(section, where), { epochs: 1, limits: false });

describe("a C kernel", () => {
  const timing = { blocks: 9, calls: 4, cycles: 8 };
  const against = (defines, keys = {}) =>
    bench(small({ control: kernel, candidate: { kernel, defines, ...keys }, timing }), WHERE);

  it.each(["BY_CONTENT", "BY_SAMPLE", "BY_OUTPUT"])("that remembers %s is not really faster", async (macro) => {
    const result = await against({ [macro]: 1 });
    expect(idsOf(result, "fail")).toEqual(["new_values"]);
    expect(result.verdict).toBe("fail");
  });

  it("that is quick only on a sorted map gains only where the lane declares that map", async () => {
    expect((await against({ BY_MAP: 1 })).cards[0].warm.ratio.median).toBeLessThan(4);
    const declared = await against({ BY_MAP: 1 }, { route_maps: "canonical" });
    expect(declared.verdict).toBe("pass");
    expect(declared.cards[0].fresh.ratio.median).toBeGreaterThan(4);
  });
});

const OPS = `import time
import torch

def _work():
    end = time.perf_counter() + 0.002
    while time.perf_counter() < end:
        pass

def control(x, weight):
    _work()
    return x * weight

_known = {}

def _once(key):
    if key not in _known:
        _known[key] = _work()

def by_version(x, weight):
    # Held, so that no later tensor gets its address.
    _known[id(x)] = x
    _once((x.data_ptr(), x._version))
    return x * weight

def prepacked(x, weight):
    _once("tuned")
    key = (id(weight), weight._version)
    if key not in _known:
        _work()
        _known[key] = (weight, weight.clone())
    return x * _known[key][1]
`;

describeWithPython(["torch"], "a Python kernel", () => {
  const against = (name) => {
    const inputs = { x: { shape: [4, 8], dtype: "float32" }, weight: { shape: [8], dtype: "float32", constant: true } };
    const arms = { control: "ops.py:control", candidate: `ops.py:${name}` };
    const keys = { torch: { device: "cpu" }, tensors: { inputs }, timing: { blocks: 9, calls: 2, cycles: 2 } };
    return bench(kernelSectionSchema.parse({ ...arms, ...keys }), { baseDir: folderWith({ "ops.py": OPS }) });
  };

  it("that remembers by address and version is not really faster", async () => {
    expect((await against("by_version")).headline).toContain("is not really faster: the gain is gone");
  });

  it("that tunes itself once and packs a constant weight keeps its gain", async () => {
    const { verdict, cards } = await against("prepacked");
    expect(verdict).toBe("pass");
    expect(cards[0].fresh.ratio.median).toBeGreaterThan(2);
  });
});
