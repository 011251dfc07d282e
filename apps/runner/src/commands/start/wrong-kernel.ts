import { join } from "node:path";
import type { Verdict, WorkOptions } from "@lanegate/core";
import { checkKernel } from "@lanegate/kernels";
import { kernelSectionSchema } from "@lanegate/schema";
import { colors } from "../../terminal/colors.js";
import { plain } from "../../terminal/text.js";

export interface WrongKernelOutcome {
  /** The check's own. `fail` is what the demo means to show. */
  readonly verdict: Verdict;
  readonly json: {
    readonly kernel: string;
    readonly verdict: Verdict;
    readonly headline: string;
    readonly diagnoses: string[][];
  };
  readonly text: string;
}

/** Checks the demo's wrong kernel on the CPU, as `lanegate kernel check` would. */
export async function checkWrongKernel(kernel: string, dir: string, work: WorkOptions): Promise<WrongKernelOutcome> {
  const section = kernelSectionSchema.parse({ candidate: kernel, corpus: { hidden: 256, epochs: 64 } });
  const { verdict, headline, diagnoses } = await checkKernel(section, {
    ...work,
    baseDir: dir,
    cacheDir: join(dir, "cache"),
  });
  const label = verdict === "fail" ? colors.green("CAUGHT") : colors.red("NOT CAUGHT");
  const lines = [
    `Now ${kernel}, whose fault is too small for allclose at 1e-2 to see:`,
    `${colors.bold(label)}  ${plain(headline.replace(/; first in .*/s, ""))}`,
    ...(diagnoses[0] ?? []).slice(0, 2).map((line) => `  ${plain(line)}`),
  ];
  return { verdict, json: { kernel, verdict, headline, diagnoses }, text: lines.join("\n") };
}
