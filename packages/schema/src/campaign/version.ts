import { z } from "zod";

/** The version that this release writes in campaigns' files: packets, journal entries, evidence and the ledger. */
export const CAMPAIGN_FORMAT_VERSION = 1;

export const formatVersionSchema = z.literal(CAMPAIGN_FORMAT_VERSION, {
  error: ({ input }) =>
    typeof input === "number" && input > CAMPAIGN_FORMAT_VERSION
      ? `is ${input}, a format newer than this release of Lanegate knows; upgrade Lanegate`
      : undefined,
});
