import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "@lanegate/host";
import { kernelSectionSchema } from "@lanegate/schema";
import { afterAll, describe, expect, it } from "vitest";
import { hasDevice } from "#testing/backends";
import { describeNeeding, REPO_ROOT } from "#testing/needs";
import { checkKernel } from "../../quick/check.js";
import { reasonOf } from "../../testing/lane.js";
import { folderWith } from "../../torch/testing/lane.js";
import { describeWithPython } from "../../torch/testing/python.js";
import { Workshop } from "../workshop.js";

const EXAMPLES = join(REPO_ROOT, "apps/runner/examples/languages");

/** Two outputs and an input that is updated, with a count beyond 32 bits, a step beyond a float, and strides. */
const FILES = {
  "problem.py": `import torch
cases = [dict(n=37)]
def inputs(n):
    return dict(x=torch.randn(n, 2, dtype=torch.float64)[:, 1], total=torch.randn(n), start=2**40 + 1, step=1 + 2**-30)
def reference(x, total, start, step):
    total += 1
    return x * step, torch.arange(len(x)) + start`,
  "k.c": `#include <stdint.h>
typedef int64_t index;
static void k(double *scaled, index *counts, const double x[], float *total, index stride, int n, index start, double step) {
  for (int at = 0; at < n; at++) scaled[at] = x[at * stride] * step, counts[at] = start + at, total[at] += 1;
}`,
  "k.cl": `kernel void k(global double *scaled, global long *counts, global const double *x, global float *total,
    long stride, int n, long start, double step) {
  int at = get_global_id(0);
  if (at < n + BEYOND) scaled[at] = x[at * stride] * step, counts[at] = start + at, total[at] += 1;
}`,
  "twice.cpp": "template <int N> void times(int *out, const int *x, long n) { while (n--) out[n] = N * x[n]; }",
  "twice.py": "def twice(x): return x + x",
};
const ARGUMENTS = "(out0, out1, x, total, x.stride(0), n, start, step)";

describeWithPython(["torch"], "a compiled arm", () => {
  const workshop = new Workshop();
  afterAll(() => workshop.close());
  const dir = folderWith(FILES);
  const check = (candidate: unknown, baseDir = dir, keys: object = { problem: "problem.py" }) =>
    checkKernel(kernelSectionSchema.parse({ ...keys, torch: { device: "cpu" }, candidate }), { baseDir, workshop });
  /** As the first line of its file says to run it. */
  const checkExample = (file: string) =>
    check(/--kernel '(.*)'/.exec(readFileSync(join(EXAMPLES, file), "utf8"))[1], EXAMPLES);

  it("in C takes 64-bit numbers and strides, and has several outputs", async () => {
    expect(await check(`k.c:k${ARGUMENTS}`)).toMatchObject({ verdict: "pass" });
  });

  it("is refused before it runs where an argument does not fit", async () => {
    await expect(check(`k.c:k${ARGUMENTS.replace("n, start", "start, n")}`)).rejects.toMatchObject({
      kind: "input",
      message: "k.c: `start` cannot be the parameter `int n` of k: 1099511627777 does not fit int32",
    });
  });

  it("serves `tensors` too", async () => {
    const tensors = { inputs: { x: { shape: [5, 3], dtype: "int32", range: [-99, 99] } }, epochs: 4 };
    const keys = { tensors, control: "twice.py:twice" };
    expect((await check("twice.cpp:times<2>(out, x, x.numel())", dir, keys)).verdict).toBe("pass");
  });

  it.each(["rms.c", "rms.cpp"])("passes as the example %s", async (file) => {
    expect((await checkExample(file)).verdict).toBe("pass");
  });

  describeNeeding("an OpenCL device", hasDevice("opencl"), "in OpenCL", () => {
    const opencl = (BEYOND: number) => check({ kernel: `k.cl:k<<<cdiv(n, 8), 8>>>${ARGUMENTS}`, defines: { BEYOND } });

    it("passes as the example", async () => {
      expect((await checkExample("rms.cl")).verdict).toBe("pass");
    });

    it("gets its tensors there and back, and is caught writing past one", async () => {
      expect((await opencl(0)).verdict).toBe("pass");
      expect(reasonOf(await opencl(1), "candidate_runs")).toContain("the kernel wrote past the end of `out0`");
    });
  });

  // The compiler takes 3.4 GB, so the full suite goes without it.
  describe.skipIf(!(process.env.LANEGATE_SYCL_COMPILER ?? findProgram("icpx")))("in SYCL", () => {
    it("passes as the example", async () => {
      expect((await checkExample("rms_sycl.cpp")).verdict).toBe("pass");
    });
  });
});
