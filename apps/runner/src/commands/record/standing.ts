import { readStanding, type StandingRecord } from "@lanegate/localmaxxing";
import { rateFormulaSchema } from "@lanegate/schema";
import type { Action } from "../../action.js";
import { warningLine } from "../../terminal/gates.js";
import { plain } from "../../terminal/text.js";

interface Options {
  apiUrl: string;
  model: string;
  quantization: string;
  gpuName: string;
  gpuCount: number;
  concurrency: number;
}

export const standing: Action<Options> = async ({ options, signal, onProgress }) => {
  const { apiUrl, model: hfId, quantization, gpuName, gpuCount, concurrency: batchSize } = options;
  const category = { hfId, quantization, batchSize, hardware: { gpuName, gpuCount } };
  const { record, otherQuantizations, complete } = await readStanding(apiUrl, category, { signal, onProgress });
  const none = complete ? "stands" : "was found";
  const lines = [
    ...(record === null
      ? [`No run ${none} for this model, quantization, card count and concurrency.`]
      : baselineBlock(record)),
    ...(otherQuantizations.length > 0
      ? [`# Other quantizations on these cards: ${plain(otherQuantizations.join(", "))}`]
      : []),
    ...(complete ? [] : [warningLine("the leaderboard could be read only in part")]),
  ];
  const baseline = record && {
    record_id: record.id,
    tokens_per_second: record.tokensPerSecond,
    formula: record.formula,
  };
  return {
    verdict: complete ? "pass" : "unknown",
    json: { baseline, other_quantizations: otherQuantizations, complete },
    text: lines.join("\n"),
  };
};

/** YAML to paste into a campaign. */
function baselineBlock({ id, tokensPerSecond, formula }: StandingRecord): string[] {
  return [
    "baseline:",
    `  record_id: ${plain(JSON.stringify(id))}`,
    `  tokens_per_second: ${tokensPerSecond}`,
    `  formula: ${formula ?? `# see the run's notes: ${rateFormulaSchema.options.join(", ")}`}`,
  ];
}
