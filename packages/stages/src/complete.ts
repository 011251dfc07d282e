import { setTimeout as sleep } from "node:timers/promises";
import { CampaignError, type CampaignOptions, type CampaignStatus, campaignStatus } from "@lanegate/campaign";
import { argument, checkArguments } from "@lanegate/core";
import { freezeCampaign, prepareCampaign, runCampaign } from "./campaigns.js";
import type { StageOptions } from "./registry.js";

const MAX_PAUSE_MS = 60_000;

/**
 * Prepares, freezes and runs a campaign in this process, as far as its steps pass. It is safe to start again after a
 * kill: once the packet is spent, it only tells how that run ended. It waits for a folder or a card that is in use.
 */
export async function completeCampaign(
  file: string,
  options: CampaignOptions & StageOptions = {},
): Promise<CampaignStatus> {
  checkArguments("completeCampaign", { file: [argument.path, file], options: [argument.object, options] });
  const attempt = async (step: typeof runCampaign): Promise<CampaignStatus> => {
    for (let pauseMs = 2000; ; pauseMs = Math.min(MAX_PAUSE_MS, 2 * pauseMs)) {
      try {
        return await step(file, options);
      } catch (error) {
        if (!(error instanceof CampaignError)) throw error;
        const status = error.code === "packet_spent" ? await campaignStatus(options.dir ?? file, options) : undefined;
        if (status?.state === "spent") return status;
        if (error.code !== "work_directory_in_use" && error.code !== "card_in_use") throw error;
        options.onProgress?.({ task: `waiting: ${error.message}` });
        await sleep(pauseMs, undefined, { signal: options.signal });
      }
    }
  };
  const prepared = await attempt(prepareCampaign);
  if (prepared.state === "spent" || prepared.record.verdict !== "pass") return prepared;
  const frozen = await attempt(freezeCampaign);
  return frozen.state === "frozen" ? attempt(runCampaign) : frozen;
}
