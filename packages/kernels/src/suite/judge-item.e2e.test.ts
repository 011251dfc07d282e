import { readdirSync } from "node:fs";
import { kernelSectionSchema } from "@lanegate/schema";
import { afterEach, expect, it, vi } from "vitest";
import { folderWith } from "../torch/testing/lane.js";
import { describeWithPython } from "../torch/testing/python.js";
import { judgeItem } from "./judge-item.js";

const PROBLEM = `import torch
def inputs(): return dict(x=torch.randn(8))
def reference(x): return -x
def lacking(x): import no_such_package
def greedy(x): return torch.empty(2**45)
def short(x): return -x[1:]
`;

afterEach(() => vi.unstubAllEnvs());

describeWithPython(["torch"], "an item that cannot be judged", () => {
  it.each([
    ["lacking", "undecided"],
    ["greedy", "undecided"],
    ["short", "wrong"],
  ])("counts %s as %s, and leaves no file behind", { timeout: 120_000 }, async (name, outcome) => {
    const [baseDir, scratch] = [folderWith({ "p.py": PROBLEM }), folderWith({})];
    vi.stubEnv("TMPDIR", scratch);
    const section = kernelSectionSchema.parse({ problem: "p.py", candidate: `p.py:${name}`, torch: { device: "cpu" } });
    expect(await judgeItem(section, false, { baseDir })).toMatchObject({ outcome });
    expect(readdirSync(scratch).filter((file) => file.startsWith("lanegate"))).toEqual([]);
  });
});
