import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { kernelSectionSchema } from "@lanegate/schema";
import { expect, it } from "vitest";
import type { Card } from "../arms/backend.js";
import { prepareTorchArm } from "./prepare.js";
import { pythonDir } from "./python.js";
import { folderWith } from "./testing/lane.js";
import { describeWithPython, python } from "./testing/python.js";

function prepare(baseDir: string, candidate: unknown, torch?: object) {
  const section = kernelSectionSchema.parse({ candidate, torch });
  return prepareTorchArm(section.candidate, {} as Card, { gather: null, cases: [] }, { section, baseDir });
}

const MARK = 'open("mark", "w")\n';
const PROJECT = {
  "pkg/__init__.py": MARK,
  "pkg/op.py": `\ufeff${MARK}import json, numpy, torch\r\nfrom . import tiles\r\ndef f():\r\n    from helper import g\r\ng = f\r\n`,
  "pkg/tiles.py": MARK,
  "pkg/unused.py": "",
  "helper.py": `${MARK}def gather(): pass\n`,
  "table.json": "{}",
  "broken.py": "\ndef f(:\n",
};

describeWithPython(["torch", "numpy"], "preparing a PyTorch arm", () => {
  it("hashes the user's modules and notes installed versions, and runs none of it", async () => {
    const dir = folderWith(PROJECT);
    const { hashes, identity } = await prepare(dir, { kernel: "pkg/op.py:f", sources: ["table.json"] });
    const modules = ["helper", "pkg", "pkg.op", "pkg.tiles"].map((name) => `module ${name}`);
    expect(Object.keys(hashes).sort()).toEqual(["call", ...modules, "source table.json"]);
    expect(identity).toMatchObject({ torch: expect.stringMatching(/^2\./), numpy: expect.any(String) });
    expect(existsSync(join(dir, "mark"))).toBe(false);
    const withFolder = await prepare(dir, { kernel: "helper.py:gather", sources: ["pkg"] });
    expect(Object.keys(withFolder.hashes)).toContain("source pkg/unused.py");
  });

  it("gives one fingerprint wherever the arm lies and however it is named, and another after any change", async () => {
    const [first, second] = [folderWith(PROJECT), folderWith(PROJECT)];
    const { fingerprint, load } = await prepare(first, "pkg/op.py:f");
    expect(await prepare(second, "pkg.op:f")).toMatchObject({ fingerprint, load });
    expect((await prepare(first, "pkg.op:g")).fingerprint).not.toEqual(fingerprint);
    expect((await prepare(first, { kernel: "pkg.op:f", defines: { BLOCK: 2 } })).fingerprint).not.toEqual(fingerprint);
    appendFileSync(join(first, "helper.py"), "# edited");
    expect((await prepare(first, "pkg/op.py:f")).fingerprint).not.toEqual(fingerprint);
  });

  it.each([
    ["gone.py:f", "gone.py: no such file"],
    ["gone.so:a::b", "gone.so: no such file"],
    ["pkg.gone:f", "there is no module `pkg.gone`"],
    ["broken.py:f", "broken.py:2: invalid syntax"],
    ["helper.py:gahter", "helper.py has no `gahter`; did you mean `gather`?"],
    ["helper.py", "name its function too"],
    ["sharded", "both arms must be file.py:function"],
    [{ kernel: "helper.py:f(x)", args: ["x"] }, "both parentheses and `args`"],
    [{ kernel: "helper.py:f", flags: "-O3" }, "`flags` is for source files"],
  ])("refuses %j", (arm, message) => expect(prepare(folderWith(PROJECT), arm)).rejects.toThrow(message));

  it("names the cause of a file that PowerShell saved", async () => {
    const dir = folderWith({});
    writeFileSync(join(dir, "k.py"), "\uFEFFdef f(x): return x\n", "utf16le");
    await expect(prepare(dir, "k.py:f")).rejects.toThrow("save it as UTF-8");
  });

  it("takes the campaign's interpreter before the environment's", async () => {
    await expect(prepare(folderWith(PROJECT), "helper.py:f", { python: "venv/bin/python" })).rejects.toThrow(
      /no Python at .*venv\/bin\/python/,
    );
  });

  it("reads a call from a signature", () => {
    const cases = {
      "rows, weights": "rows, weights",
      "weights, out, rows, hidden": "weights, out, rows, hidden",
      "a, b": "rows, weights",
      "a, b, c, BLOCK=4": "out, rows, weights",
      "a, b=None": "rows, weights",
      "a, *, weights, out=None": "rows, weights=weights, out=out",
      "*args": "rows, weights",
      "a, b, c, num_experts": "refused",
      a: "refused",
      "a, b, result": "rows, weights, out",
      "rows, **others": "rows, weights=weights",
      weights: "weights",
    };
    const script = `from lanegate_torch.arguments import *
def call(signature):
    try:
        found = infer_arguments(parameters_of(eval(f"lambda {signature}: 0")), {}, Offer(["rows", "weights"], ["out"], ["hidden"]))
    except Misfit:
        return "refused"
    return ", ".join([one["name"] for one in found.positional] + [f"{key}={one['name']}" for key, one in found.keywords.items()])
for signature in ${JSON.stringify(Object.keys(cases))}: print(call(signature))`;
    expect(python(script, pythonDir()).split("\n")).toEqual(Object.values(cases));
  });
});
