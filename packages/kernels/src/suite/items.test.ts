import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { listSuite } from "./items.js";
import { itemResult, summarise } from "./summary.js";

const PROBLEM = "class Model: ...\ndef get_inputs(): ...\n";
const SOLUTION = "class ModelNew: ...\n";

function folder(files) {
  const dir = scratchDir();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
  return dir;
}

describe("listSuite", () => {
  it("pairs solutions with problems by their names, and says what is left over", async () => {
    const dir = folder({
      "level1/1_Add.py": PROBLEM,
      "level1/10_Add.py": PROBLEM,
      "level2/1_Conv.py": PROBLEM,
      "runs/1_Add_fast.py": SOLUTION,
      "runs/level_2_problem_1_sample_0_kernel.py": SOLUTION,
      "runs/stray.py": SOLUTION,
      "whole.py": PROBLEM + SOLUTION,
      "own.py":
        "def inputs(): ...\ndef reference(): ...\ndef kernel(): ...\ndef kernel_setup(): ...\ndef right_a(): ...\n",
      "d/rms.json": '{"name": "rms", "axes": {}, "outputs": {}}',
      "s/mine.json": '{"name": "mine", "definition": "rms", "spec": {"entry_point": "a.py::run"}}',
    });
    const { items, warnings } = await listSuite(dir);
    expect(items.map(({ name, problem }) => [name, relative(dir, problem)])).toEqual([
      ["own.py:kernel", "own.py"],
      ["own.py:right_a", "own.py"],
      ["runs/1_Add_fast.py", "level1/1_Add.py"],
      ["runs/level_2_problem_1_sample_0_kernel.py", "level2/1_Conv.py"],
      ["s/mine.json", "d/rms.json"],
      ["whole.py", "whole.py"],
    ]);
    expect(warnings).toEqual([expect.stringContaining("level1/10_Add.py"), expect.stringContaining("runs/stray.py")]);
  });

  it("gives the way on where there are only problems", async () => {
    const dir = folder({ "1_Add.py": PROBLEM });
    await expect(listSuite(dir)).rejects.toThrow("--solutions DIR");
    expect((await listSuite(dir, { kernel: "torch.compile" })).items).toMatchObject([{ kernel: "torch.compile" }]);
  });
});

describe("summarise", () => {
  const item = (stored) => itemResult({ name: "", problem: "", kernel: "" }, stored);
  const timed = (median, low) => item({ outcome: "right", speedup: { median, low, high: 9, confidence: 0.96 } });

  it("takes shares of all items, and the mean of the right ones", () => {
    const result = summarise([timed(8, 7), timed(2, 0.9), item({ outcome: "wrong" }), item(null)], []);
    expect([result.verdict, result.headline]).toEqual([
      "fail",
      "2 of 4 right (50%), 1 faster (25%), geometric mean 4.00x; 1 not run",
    ]);
  });

  it("does not pass while an item has not run", () => {
    expect(summarise([timed(2, 1.5), item(null)], []).verdict).toBe("unknown");
  });
});
