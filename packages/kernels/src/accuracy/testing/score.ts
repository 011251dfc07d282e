import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { z } from "zod";
import { caseAccuracySchema } from "../figures.js";
import { type AccuracyFinding, judgeAccuracy } from "../judge.js";

const findingsSchema = z.array(caseAccuracySchema.transform(judgeAccuracy));
const lineSchema = z.object({
  problem: z.string(),
  kernel: z.string(),
  rules: z.object({ ours: findingsSchema, by_dtype: findingsSchema, loose: findingsSchema }),
});

export function passes(cases: readonly AccuracyFinding[]): boolean {
  return cases.every(({ verdict }) => verdict === "pass");
}

/** Each labelled kernel of the folder's problems, with a finding for each rule and case. */
export async function scoreFolder(dir: string, device = "cpu"): Promise<z.infer<typeof lineSchema>[]> {
  const files = readdirSync(dir).flatMap((name) => (name.endsWith(".py") ? join(dir, name) : []));
  const args = ["-B", fileURLToPath(new URL("score.py", import.meta.url)), device, ...files];
  const options = { maxBuffer: 2 ** 28, env: { ...process.env, OMP_NUM_THREADS: "1" } };
  const { stdout } = await promisify(execFile)(process.env.LANEGATE_PYTHON || "python3", args, options);
  return stdout
    .trim()
    .split("\n")
    .map((line) => lineSchema.parse(JSON.parse(line)));
}
