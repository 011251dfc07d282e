import { judgeKv, type KvJudgeOptions, readKvEvidence } from "@lanegate/kv-traffic";
import type { Action } from "../../action.js";
import { judgementText } from "./text.js";

export const judge: Action<KvJudgeOptions> = async ({ args: [file = ""], options }) => {
  const evidence = await readKvEvidence(file);
  const judgement = judgeKv(evidence, options);
  return { verdict: judgement.verdict, json: judgement, text: judgementText(judgement, evidence) };
};
