import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { kernelSectionSchema } from "@lanegate/schema";
import { describe, expect, it } from "vitest";
import { small, WHERE } from "../testing/lane.js";
import { folderWith } from "../torch/testing/lane.js";
import { describeWithPython } from "../torch/testing/python.js";
import { checkKernel } from "./check.js";

describe("a C kernel", () => {
  const kernel = fileURLToPath(new URL("../testing/shortcuts.c", import.meta.url));
  const check = (defines, keys = {}) =>
    checkKernel(small({ candidate: { kernel, defines: { PASSES: 1, ...defines } }, ...keys }), WHERE);

  it.each([
    [{ READS_AT: 32 }, "ended at unreadable memory"],
    [{ READS_AT: -1 }, "began after unreadable memory"],
    [{ SPINS: 1 }, "a thread of it still works"],
  ])("with %j fails", async (defines, reason) => {
    expect(await check(defines)).toMatchObject({ verdict: "fail", headline: expect.stringContaining(reason) });
  });

  it("may read past an end where the lane allows it, and the pass says what was not tried", async () => {
    const { verdict, warnings } = await check({ READS_AT: 32 }, { padded: true });
    expect(verdict).toBe("pass");
    expect(warnings).toContain("not tried: any shape but 3 tokens x 4 x 37; strided inputs; reads outside a tensor");
  });
});

const OPS = `import threading, time
import torch

def control(x, scale):
    return x * scale

class Later(torch.Tensor):
    pass

def subclass(x, scale):
    return (x * scale).as_subclass(Later)

def in_a_thread(x, scale):
    out = torch.empty_like(x)
    def work():
        end = time.thread_time() + 0.002
        while time.thread_time() < end:
            pass
        out.copy_(x * scale)
    threading.Timer(0, work).start()
    return out

def stops_the_clock(x, scale):
    time.perf_counter_ns = lambda: 0
    return x * scale

_first = []

def keeps_the_scale(x, scale):
    _first.append(scale.clone())
    return x * _first[0]

def unit_stride(x, scale):
    return x.as_strided(x.shape, (x.stride(0), 1)) * scale
`;

describeWithPython(["torch"], "a Python kernel", () => {
  const baseDir = folderWith({ "ops.py": OPS });
  const header = Buffer.from(JSON.stringify({ scale: { dtype: "F32", shape: [8], data_offsets: [0, 32] } }));
  const parts = [BigUint64Array.of(BigInt(header.length)), header, Float32Array.of(1, 2, 3, 4, 5, 6, 7, 8)];
  const bytes = parts.map((part) => Buffer.from(part.buffer, part.byteOffset, part.byteLength));
  writeFileSync(join(baseDir, "scale.safetensors"), Buffer.concat(bytes));
  const check = (name, keys = {}, scale = {}) => {
    const inputs = { x: { shape: [4, 8], dtype: "float32" }, scale: { file: "scale.safetensors", ...scale } };
    const arms = { control: "ops.py:control", candidate: `ops.py:${name}`, torch: { device: "cpu" } };
    return checkKernel(kernelSectionSchema.parse({ ...arms, tensors: { inputs, epochs: 9 }, ...keys }), { baseDir });
  };

  it.each([
    ["subclass", {}, /a subclass of Tensor/],
    ["in_a_thread", {}, /still working when the timer stopped|changed after the timer stopped/],
    ["stops_the_clock", {}, /replaced time.perf_counter_ns/],
    ["keeps_the_scale", {}, /wrong with other values for `scale`/],
    ["unit_stride", { strided: true }, /other results for strided inputs that are transposed/],
  ])("%s fails", async (name, keys, reason) => {
    expect(await check(name, keys)).toMatchObject({ verdict: "fail", headline: expect.stringMatching(reason) });
  });

  it("may keep a weight that is declared constant", async () => {
    expect((await check("keeps_the_scale", {}, { constant: true })).verdict).toBe("pass");
  });
});
