import * as host from "@lanegate/fixtures";
import { beforeAll, expect, it } from "vitest";
import { describeBackends } from "#testing/backends";
import { scratchDir } from "#testing/scratch";
import {
  AWKWARD_SHAPES,
  EVERY_KERNEL,
  everyParameter,
  faultsOn,
  faultsOnCorpus,
  roughInputs,
} from "./testing/tester.js";

// The full corpora are for tools/release/gpu-kernels.ts. These hold every witness too.
const CORPORA = [
  { recipe: "hardened", hidden: 1024, epochs: 64 },
  { recipe: "hardened", dtype: "fp16", hidden: 520, epochs: 64 },
] as const;
const corpora = CORPORA.map((options) => ({ name: Object.values(options).join(" "), options, dir: scratchDir() }));

beforeAll(async () => {
  for (const { dir, options } of corpora) await host.generateCorpus(dir, { ...options, detection: false, sync: false });
});

describeBackends("every built-in kernel", (backend) => {
  // On the CPU the parameters choose the instruction set.
  const variants = [...EVERY_KERNEL, ...(backend === "cpu" ? everyParameter(backend) : [])];

  it.each(corpora)("is exact on all of $name", async ({ dir }) => {
    expect(await faultsOnCorpus(dir, backend, variants)).toEqual([]);
  });

  it.each(AWKWARD_SHAPES)("is exact at %j", (shape) => {
    const dtypes = backend === "cpu" || shape.hidden === 1031 ? (["bf16", "fp16"] as const) : (["bf16"] as const);
    for (const dtype of dtypes) expect(faultsOn(roughInputs(shape, dtype), backend, variants)).toEqual([]);
  });

  if (backend !== "cpu") return;
  it.each([1, 3, 7])("is exact with %i threads, on a launch large enough to be dealt out", (threads) => {
    const inputs = roughInputs({ tokens: 251, topk: 10, hidden: 4200 }, "bf16");
    expect(
      faultsOn(
        inputs,
        backend,
        EVERY_KERNEL.map((variant) => ({ ...variant, threads })),
      ),
    ).toEqual([]);
  });

  it.each(["bf16", "fp16"] as const)(
    "is exact on every %s pattern, at weights that reach each rounding case",
    (dtype) => {
      const weights = Float32Array.of(1, 1 + 2 ** -8, 1 + 2 ** -11, 0.5, 2 ** -10, 1.9995, -3.3, 2 ** -126);
      const shape = { tokens: weights.length, topk: 1, hidden: 65536 };
      const rows = Uint16Array.from({ length: weights.length * 65536 }, (_, at) => at);
      expect(faultsOn({ ...host.realisticInputs({ ...shape, dtype }), rows, weights }, backend, variants)).toEqual([]);
    },
  );
});
