import { formatMs, formatRatio, type TuneVariant, tuneVariants } from "@lanegate/kernels";
import { tuneKernel } from "@lanegate/stages";
import { stringify } from "yaml";
import type { Action } from "../../action.js";
import { colors } from "../../terminal/colors.js";
import { verdictLine, warningLine } from "../../terminal/gates.js";
import { plain, table } from "../../terminal/text.js";
import { planOf, type SearchFlags, searchOptionsOf } from "../search/flags.js";
import { paragraphs } from "./print.js";
import { type KernelFlags, readRequest } from "./section.js";

const REASON_CHARACTERS = 160;

export const tune: Action<KernelFlags & SearchFlags> = async (invocation) => {
  const { section, options, written } = await readRequest(
    invocation,
    invocation.options.op === "gather-finalize" ? "tuned-finalize" : "tuned",
  );
  const search = searchOptionsOf(invocation.options);
  if (invocation.options.planOnly) return planOf(tuneVariants(section));
  const result = await tuneKernel(section, {
    ...options,
    ...search,
    onVariant: (variant) => invocation.note(table([rowOf(variant)])),
  });
  const campaign = { devices: invocation.options.devices, kernel: { ...written, candidate: result.winner } };
  const yaml = result.winner && stringify(campaign).trimEnd();
  const text = paragraphs(
    verdictLine(result.verdict, result.headline),
    table(result.variants.map(rowOf)),
    result.warnings.map(warningLine).join("\n"),
    yaml === null ? "" : `${colors.dim("# For campaign.yaml")}\n${plain(yaml, { keepLines: true })}`,
  );
  return { verdict: result.verdict, json: { ...result, yaml }, text };
};

function rowOf({ defines, timing, outcome, reason }: TuneVariant): string[] {
  const settings = Object.entries(defines).map((define) => plain(define.join("=")));
  if (timing !== null) return [...settings, formatMs(timing.candidate_ms), formatRatio(timing.ratio)];
  const cause = /consistent with [^:]+|\berror\b.*/.exec(reason)?.[0] ?? reason;
  return [...settings, colors.red(outcome), plain(cause).slice(0, REASON_CHARACTERS)];
}
