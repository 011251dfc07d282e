import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { judgePhaseA } from "../../judge/judge.js";
import { identifyLane, reopenLane, saveLaneCode } from "../../lane/frozen.js";
import { prepareLane } from "../../lane/prepare.js";
import { observePhaseA } from "../../phase-a/observe.js";
import { checkKernel } from "../../quick/check.js";
import { EXAMPLES, idsOf, reasonOf, small, WHERE } from "../../testing/lane.js";
import { folderWith, smallLane } from "../../torch/testing/lane.js";
import { describeWithPython } from "../../torch/testing/python.js";
import { pinLibraries } from "./pin.js";

const GATHER = readFileSync(join(EXAMPLES, "gather.c"), "utf8");

function compile(dir: string, name: string, value: number, ...flags: string[]): void {
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  const input = `int value(void) { return ${value}; }`;
  execFileSync("cc", ["-shared", "-fPIC", "-x", "c", "-", "-o", name, "-Wl,--no-as-needed", ...flags], {
    cwd: dir,
    input,
  });
}

async function frozen(lane) {
  const options = { ...lane.options, builtDir: join(lane.options.baseDir, "built") };
  await saveLaneCode(lane, options.builtDir);
  return {
    identify: () => identifyLane(lane.plan, options),
    run: async () => judgePhaseA(lane.plan, await observePhaseA(await reopenLane(lane.plan, options)), "run"),
  };
}

describe("the libraries of Python code", () => {
  const dir = folderWith({});
  compile(dir, "deps/libdep.so", 1);
  compile(dir, "lib/libk.so", 2, "-Ldeps", "-ldep", "-Wl,-rpath,$ORIGIN/../deps");
  compile(dir, "arm/build/libnear.so.1", 3);
  const K = ["deps/libdep.so", "lib/libk.so"];

  it.each([
    ['ctypes.CDLL("lib/libk.so")', K],
    ['ctypes.cdll.LoadLibrary(Path(__file__).parent.parent / "lib" / "libk.so")', K],
    ['LIB = HERE / ".." / "lib"\ndef f(): torch.ops.load_library(LIB / "libk.so")', K],
    ['ffi.dlopen(os.environ["MINE"])', K],
    ['ctypes.CDLL(HERE / f"lib{name}.so.1")', ["arm/build/libnear.so.1"]],
    ['ctypes.CDLL("libm.so.6")', []],
    ['print("lib/libk.so")', []],
  ])("are found in %j", async (text, expected) => {
    const files = { arm: { path: join(dir, "arm/k.py") } };
    writeFileSync(files.arm.path, text);
    const pinned = await pinLibraries({ load: { files } }, { env: { MINE: join(dir, "lib/libk.so") } }, dir);
    expect(Object.keys(pinned)).toEqual(expected.map((path) => `shared library ${path}`));
  });
});

describe("a C kernel", () => {
  const laneIn = (baseDir: string, candidate: object) =>
    prepareLane({ ...WHERE, baseDir, section: small({ candidate }), profile: "quick", audit: false });

  it("is another candidate, and drifts, when the link to its dependency is moved", async () => {
    const dir = folderWith({ "k.c": GATHER });
    for (const value of [1, 2]) compile(dir, `v${value}.so`, value);
    symlinkSync("v1.so", join(dir, "libdep.so"));
    const candidate = { kernel: "k.c", flags: ["-Wl,--no-as-needed", "-L.", "-ldep", `-Wl,-rpath,${dir}`] };
    const lane = await laneIn(dir, candidate);
    const { identify, run } = await frozen(lane);
    const before = await identify();
    expect(idsOf(await run(), "unknown")).toEqual([]);

    rmSync(join(dir, "libdep.so"));
    symlinkSync("v2.so", join(dir, "libdep.so"));
    const key = "candidate shared library libdep.so";
    expect(await identify()).toEqual({ ...before, [key]: expect.not.stringMatching(before[key]) });
    expect(reasonOf(await run(), "identity")).toMatch(/other bytes than were hashed: the library .*v2\.so/);
    expect((await laneIn(dir, candidate)).plan.candidate.sha256).not.toBe(lane.plan.candidate.sha256);
  });

  it("must list a library whose name it makes in its first call", async () => {
    const opening = 'char name[20]; sprintf(name, "./lib%d.%s", topk, getenv("END")); dlopen(name, RTLD_NOW);';
    const text = GATHER.replace(/(void moe_gather\([^{]*\{)/, `$1 ${opening}`);
    const dir = folderWith({ "k.c": `#include <dlfcn.h>\n#include <stdio.h>\n#include <stdlib.h>\n${text}` });
    compile(dir, "lib4.so", 1);
    const candidate = { kernel: "k.c", flags: "-ldl", env: { END: "so" } };
    const checked = await checkKernel(small({ candidate }), { ...WHERE, baseDir: dir });
    expect(checked).toMatchObject({
      verdict: "pass",
      outputs: [{ text: expect.stringMatching(/lib4\.so .*`sources`/) }],
    });
    const verdictOf = async (arm: object) =>
      (await (await frozen(await laneIn(dir, arm))).run()).gates.find(({ id }) => id === "identity").verdict;
    expect(await verdictOf(candidate)).toBe("unknown");
    expect(await verdictOf({ ...candidate, sources: ["lib4.so"] })).toBe("pass");
  });
});

describeWithPython(["torch"], "a Python arm", () => {
  it("cannot have the library that it opens at its first call swapped", async () => {
    const dir = folderWith({ "k.py": 'import ctypes\ndef k(x): return x + ctypes.CDLL("./libk.so").value()' });
    compile(dir, "libk.so", 1);
    const tensors = { inputs: { x: { shape: [4], dtype: "int32" } }, epochs: 2 };
    const { identify, run } = await frozen(await smallLane(dir, { tensors, control: "k.py:k", candidate: "k.py:k" }));
    const before = await identify();
    compile(dir, "libk.so", 2);
    expect(await identify()).not.toEqual(before);
    expect(reasonOf(await run(), "identity")).toContain("libk.so");
  });
});
