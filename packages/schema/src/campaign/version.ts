import { z } from "zod";

/** The version that this release writes in all that it stores. Readers are strict, so a new key needs a new version. */
export const CAMPAIGN_FORMAT_VERSION = 1;

const NEWER = "a format newer than this release of Lanegate knows; upgrade Lanegate";

export const formatVersionSchema = z.literal(CAMPAIGN_FORMAT_VERSION, {
  error: ({ input }) =>
    typeof input === "number" && input > CAMPAIGN_FORMAT_VERSION ? `is ${input}, ${NEWER}` : undefined,
});

export function isNewerFormat({ message }: { readonly message: string }): boolean {
  return message.endsWith(NEWER);
}
