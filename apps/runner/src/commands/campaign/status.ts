import { campaignStatus } from "@lanegate/stages";
import type { Action } from "../../action.js";
import { statusJson, statusText } from "./print.js";

/** It only reads, so its exit code is 0 whatever the campaign's verdict. */
export const status: Action<object> = async ({ args: [dir = ""] }) => {
  const found = await campaignStatus(dir);
  return {
    json: statusJson(found),
    text: `${statusText(found)}\n\nThis is what the record says; \`verify\` checks it against the evidence.`,
  };
};
