import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { json } from "#testing/cli";
import { describeNeeding, REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";

const cwd = scratchDir();
const check = (...args) =>
  json(["kernel", "check", "--hidden", "64", "--tokens", "2", "--epochs", "24", ...args], { cwd });

it("takes a kernel that calls fmaf for exact under fused arithmetic alone", async () => {
  const wrong = readFileSync(join(REPO_ROOT, "apps/runner/examples/sharded-gather/wrong.c"), "utf8");
  const fused = wrong
    .replace("uint16_t sum", "float sum")
    .replace(/narrow\(widen\(sum\) \+ weights\[slot\] \* (.*)\);/, "__builtin_fmaf(weights[slot], $1, sum);")
    .replace("] = sum;", "] = narrow(sum);");
  writeFileSync(join(cwd, "fused.c"), fused);
  expect(await check("--kernel", "fused.c", "--control", "tuned", "--arithmetic", "fused")).toMatchObject({ code: 0 });
  const unfused = await check("--kernel", "fused.c");
  expect([unfused.code, unfused.diagnoses.flat().join()]).toEqual([1, expect.stringContaining("`arithmetic: fused`")]);
});

describeNeeding("PyTorch in LANEGATE_PYTHON", Boolean(process.env.LANEGATE_PYTHON), "the PyTorch control", () => {
  it("is exact under fused arithmetic", async () => {
    expect(await check("--kernel", "control", "--backend", "torch", "--arithmetic", "fused")).toMatchObject({
      code: 0,
    });
  });
});
