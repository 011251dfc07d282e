import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "@lanegate/host";
import { kernelSectionSchema } from "@lanegate/schema";
import fc from "fast-check";
import { beforeAll, describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { describeWithPython, python } from "../testing/python.js";
import { openTensorInputs } from "./workload.js";

const dir = scratchDir();
const open = (tensors: object) =>
  openTensorInputs({ baseDir: dir, section: kernelSectionSchema.parse({ candidate: "k.py:f", tensors }) });

async function epochsOf(x: object, epochs = 8): Promise<Uint8Array<ArrayBuffer>[]> {
  const workload = await open({ inputs: { x } });
  return Promise.all(
    Array.from({ length: epochs }, async (_, epoch) => new Uint8Array((await workload.inputs(epoch)).x)),
  );
}

const widen = (bits: number) => new Float32Array(Uint32Array.of(bits << 16).buffer)[0];
const bf16Bits = (epochs: Uint8Array<ArrayBuffer>[]) => epochs.flatMap(({ buffer }) => [...new Uint16Array(buffer)]);

describe("seeded inputs", () => {
  const x = { shape: [32, 128], dtype: "bfloat16" };

  it("are the same on every machine, and change with the seed and the epoch", async () => {
    const epochs = await epochsOf(x, 16);
    expect(sha256(Buffer.concat(epochs)).slice(0, 16)).toMatchInlineSnapshot(`"eaec1258764cb923"`);
    expect(new Set(epochs.map(sha256)).size).toBe(16);
    expect(sha256((await (await open({ inputs: { x }, seed: 1 })).inputs(0)).x)).not.toBe(sha256(epochs[0]));
  });

  it("hold every edge, and yet leave most rows finite", async () => {
    const epochs = await epochsOf(x);
    const seen = new Set(bf16Bits(epochs));
    const edges = [0, 1, 0x7f, 0x80, 0x3f7f, 0x3f80, 0x3f81, 0x7f7f, 0x7f80, 0x7fc0, 0x7fff];
    expect(edges.filter((bits) => !seen.has(bits) && !seen.has(bits | 0x8000))).toEqual([]);
    expect(seen.has(0x8000)).toBe(true);
    expect(epochs.filter((epoch) => bf16Bits([epoch]).map(widen).every(Number.isFinite))).toHaveLength(6);
    expect(
      bf16Bits(await epochsOf({ ...x, finite: true }))
        .map(widen)
        .every(Number.isFinite),
    ).toBe(true);
  });

  it("stay within any range, and reach both ends of one of integers", async () => {
    const ends = fc.tuple(
      fc.double({ min: -1e6, max: 1e6, noNaN: true }),
      fc.double({ min: 1e4, max: 1e7, noNaN: true }),
    );
    const property = fc.asyncProperty(ends, async ([low, width]) => {
      const values = bf16Bits(await epochsOf({ shape: [256], dtype: "bfloat16", range: [low, low + width] }, 1)).map(
        widen,
      );
      expect(values.filter((value) => !(value >= low && value <= low + width))).toEqual([]);
    });
    await fc.assert(property, { seed: 5, numRuns: 50 });
    const [indices] = await epochsOf({ shape: [500], dtype: "int64", range: [-1, 3] }, 1);
    expect(new Set(new BigInt64Array(indices.buffer))).toEqual(new Set([-1n, 0n, 1n, 2n, 3n]));
  });

  it.each([
    [{ inputs: { x: { shape: [4], dtype: "uint8", range: [-5, -1] } } }, "the range [-5, -1] of `x` holds no uint8"],
    [{ inputs: { x: { ...x, range: [0.1, 0.1] } } }, "holds no bfloat16"],
    [{ inputs: { x }, outputs: { x: { like: "x" } } }, "mark the input `in_place: true`"],
    [{ inputs: { rows: x }, outputs: { out: { like: "row" } } }, "did you mean `rows`?"],
    [{ inputs: { x }, outputs: {} }, "no output"],
    [{ inputs: { x: { ...x, shape: [1e6, 1e6] } } }, "must be under 2 GiB"],
  ])("refuse %j", (tensors, message) => expect(open(tensors)).rejects.toThrow(message));
});

describeWithPython(["torch", "safetensors"], "inputs that safetensors itself wrote", () => {
  const file = join(dir, "steps/2.safetensors");
  let report: Record<string, [number, number]>;

  beforeAll(async () => {
    mkdirSync(join(dir, "steps"));
    for (const dtype of ["float16", "float32", "float64", "float8_e4m3fn", "float8_e5m2"]) {
      writeFileSync(
        join(dir, `${dtype}.bin`),
        Buffer.concat(await epochsOf({ shape: [999], dtype, range: [-0.3, 7.7] })),
      );
    }
    report = JSON.parse(
      python(
        `import glob, json, torch, safetensors.torch as s
for step in (2, 10):
    s.save_file({"ids": torch.arange(3), "layer.x": torch.arange(6).view(2, 3).float() + step}, f"steps/{step}.safetensors", {"a": "b"})
s.save_file({"layer.x": torch.zeros(6)}, "flat.safetensors")
torch.save({}, "pickle.pt")
read = lambda f: torch.frombuffer(bytearray(open(f, "rb").read()), dtype=getattr(torch, f[:-4])).double()
print(json.dumps({f[:-4]: [read(f).min().item(), read(f).max().item()] for f in glob.glob("*.bin")}))`,
        dir,
      ),
    );
  });

  it("have their seeded ranges when PyTorch reads them, in every float type", () => {
    expect(report.float8_e4m3fn).toEqual([-0.28125, 7.5]);
    expect(report.float8_e5m2).toEqual([-0.25, 7]);
    expect(report.float16).toEqual([-0.2998046875, 7.69921875]);
    expect(report.float32).toEqual([-0.29999998211860657, 7.699999809265137]);
    expect(report.float64).toEqual(report.float32);
  });

  it("come from a folder's files in turn, and then rotated", async () => {
    const epochs = await epochsOf({ file: "steps", key: "layer.x" }, 3);
    expect(epochs.map(({ buffer }) => [...new Float32Array(buffer)])).toEqual([
      [2, 3, 4, 5, 6, 7],
      [10, 11, 12, 13, 14, 15],
      [7, 2, 3, 4, 5, 6],
    ]);
    expect((await open({ inputs: { ids: { file } } })).tensors).toEqual([
      { name: "out", dtype: "int64", shape: [3], role: "output" },
      { name: "ids", dtype: "int64", shape: [3], role: "input" },
    ]);
  });

  it.each([
    [{ file: "steps", key: "layer.y" }, "has no tensor `layer.y`; did you mean `layer.x`?"],
    [
      { file: ["steps", "flat.safetensors"], key: "layer.x" },
      "as float32 [6], and the files before it as float32 [2, 3]",
    ],
    [{ file: "pickle.pt" }, "use safetensors.torch.save_file"],
    [{ file: "gone.safetensors" }, "no such file"],
  ])("refuse %j", (x, message) => expect(open({ inputs: { x } })).rejects.toThrow(message));

  it("are read right or refused in words, however the file is damaged", async () => {
    const whole = readFileSync(file);
    const damage = fc.tuple(fc.nat(whole.length), fc.nat(whole.length - 1), fc.nat(255));
    const property = fc.asyncProperty(damage, async ([length, at, byte]) => {
      writeFileSync(
        join(dir, "damaged"),
        Buffer.from(whole)
          .fill(byte, at, at + 1)
          .subarray(0, byte % 2 ? length : undefined),
      );
      const outcome = await epochsOf({ file: "damaged", key: "layer.x" }, 1).then(
        ([bytes]) => bytes.length,
        (error) => error.code,
      );
      expect([24, "invalid_workload"]).toContain(outcome);
    });
    await fc.assert(property, { seed: 5, numRuns: 200 });
  });
});
