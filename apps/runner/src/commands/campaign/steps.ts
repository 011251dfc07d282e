import { shellWord } from "@lanegate/core";
import {
  type CampaignStatus,
  freezeCampaign,
  type PrepareOptions,
  prepareCampaign,
  runCampaign,
} from "@lanegate/stages";
import type { Action } from "../../action.js";
import { shownPath } from "../../terminal/text.js";
import { statusJson, statusText } from "./print.js";

type Flags = Pick<PrepareOptions, "dir" | "backend" | "devices" | "smoke">;

function stepAction(step: (file: string, options: PrepareOptions) => Promise<CampaignStatus>): Action<Flags> {
  return async ({ args: [file = ""], options: { dir, backend, devices, smoke }, signal, onProgress }) => {
    const status = await step(file, { dir, backend, devices, smoke, signal, onProgress });
    const reminder = `Give \`prepare\`, \`freeze\` and \`run\` the same --dir ${shellWord(shownPath(status.dir))}.`;
    const text = [statusText(status), ...(dir === undefined || status.state === "spent" ? [] : [reminder])].join(
      "\n\n",
    );
    return { verdict: status.record.verdict, json: statusJson(status), text };
  };
}

export const prepare = stepAction(prepareCampaign);
export const freeze = stepAction(freezeCampaign);
export const run = stepAction(runCampaign);
