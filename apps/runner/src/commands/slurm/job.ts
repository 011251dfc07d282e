import { runTask } from "@lanegate/slurm";
import { completeCampaign } from "@lanegate/stages";
import type { Action } from "../../action.js";
import { plain } from "../../terminal/text.js";
import { statusJson, statusText } from "../campaign/print.js";

export const work: Action<object> = async ({ args: [dir = "", submission = "", task], signal }) => {
  const attempt = await runTask(dir, submission, Number(task), { signal });
  const { verdict, headline = "stopped" } = attempt.result ?? {};
  return { verdict: verdict ?? "unknown", json: attempt, text: plain(headline) };
};

export const campaign: Action<object> = async ({ args: [file = ""], signal, onProgress }) => {
  const status = await completeCampaign(file, { signal, onProgress });
  const { verdict, step } = status.record;
  const isUnrun = step !== "run" && verdict === "pass";
  return { verdict: isUnrun ? "unknown" : verdict, json: statusJson(status), text: statusText(status) };
};
