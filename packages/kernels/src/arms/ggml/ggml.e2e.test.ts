import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "@lanegate/host";
import { kernelSectionSchema } from "@lanegate/schema";
import { afterAll, expect, it } from "vitest";
import { describeNeeding } from "#testing/needs";
import { checkKernel } from "../../quick/check.js";
import { reasonOf } from "../../testing/lane.js";
import { folderWith } from "../../torch/testing/lane.js";
import { describeWithPython } from "../../torch/testing/python.js";
import { Workshop } from "../workshop.js";

const SERVER = findProgram("llama-server");

/** Stands before the build's own product of Q4_0 and Q8_0 rows, and leaves out the last 32 of 4096 columns. */
const SHORT_DOT = `#include <stddef.h>
void ggml_vec_dot_q4_0_q8_0_generic(int, float *, size_t, void *, size_t, void *, size_t, int) __attribute__((weak));
void ggml_vec_dot_q4_0_q8_0(int n, float *s, size_t bs, void *x, size_t bx, void *y, size_t by, int rows) {
  ggml_vec_dot_q4_0_q8_0_generic(n - 32, s, bs, x, bx, y, by, rows);
}`;

describeWithPython(["torch"], "a ggml arm", () => {
  describeNeeding("llama-server", SERVER !== null, "of a real build", () => {
    const workshop = new Workshop();
    afterAll(() => workshop.close());
    const baseDir = folderWith({ "short.c": SHORT_DOT });
    const check = (op: string, sizes: object, keys: object = {}) => {
      const candidate = { kernel: `${realpathSync(SERVER)}:cpu`, ...keys };
      return checkKernel(kernelSectionSchema.parse({ problem: `ggml:${op}`, sizes, candidate }), { baseDir, workshop });
    };

    it.each([
      ["MUL_MAT", { type: ["q4_K", "q4_1", "bf16"], m: 32, k: 512, n: 3 }],
      ["MUL_MAT_ID", { type: "q4_0", m: 32, k: 256, n_mats: 4, n_used: 2, n: 3 }],
      ["RMS_NORM", { k: 1000, n: 3 }],
      ["FLASH_ATTN_EXT", { type: "q8_0", nh: 4, nh_kv: 2, kv: 256, nb: 2 }],
    ])("passes %s", async (op, sizes) => {
      expect(await check(op, sizes)).toMatchObject({ verdict: "pass" });
    });

    it("fails with a kernel that drops the end of each row", async () => {
      const build = join(realpathSync(SERVER), "../../lib");
      const flags = ["-Wl,--no-as-needed", `-L${build}`, "-lggml-cpu", `-Wl,-rpath,${build}`];
      execFileSync("cc", ["-shared", "-fPIC", "short.c", "-o", "short.so", ...flags], { cwd: baseDir });
      const keys = { defines: { repack: 0 }, env: { LD_PRELOAD: "./short.so" } };
      const result = await check("MUL_MAT", { type: "q4_0", m: 32, n: 1 }, keys);
      expect([result.verdict, reasonOf(result, "accurate")]).toEqual([
        "fail",
        expect.stringMatching(/out\[0, \d+\] is/),
      ]);
    });

    it("names a type that the build does not have", async () => {
      await expect(check("MUL_MAT", { type: "q4_K_M" })).rejects.toThrow(
        "no type `q4_K_M` for weights; did you mean `q4_K`?",
      );
    });
  });
});
