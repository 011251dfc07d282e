import { versionSchema } from "@lanegate/core";

/**
 * The version of what every campaign stores: journal, packets, record and ledger. A stage's plan and observations
 * have versions of their own.
 */
export const CAMPAIGN_FORMAT_VERSION = 1;

export const formatVersionSchema = versionSchema(CAMPAIGN_FORMAT_VERSION);
