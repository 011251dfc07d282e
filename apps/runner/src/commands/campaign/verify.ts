import { verifyCampaign } from "@lanegate/stages";
import type { Action } from "../../action.js";
import { verificationText } from "./print.js";

export const verify: Action<{ expect?: string }> = async ({ args: [path = ""], options: { expect }, signal }) => {
  const verification = await verifyCampaign(path, { expect, signal });
  const { verdict, gates, dir, record, packetSha256, journalSha256 } = verification;
  const json = { verdict, gates, dir, packet_sha256: packetSha256, journal_sha256: journalSha256, record };
  return { verdict, json, text: verificationText(verification) };
};
