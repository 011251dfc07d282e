import { z } from "zod";

const NEWER = "a format newer than this release of Lanegate knows; upgrade Lanegate";

/**
 * The `schema_version` of one stored format, with every version that it has had. Each format counts by itself.
 * Readers are strict, so a key that a released reader would refuse needs a new version.
 */
export function versionSchema<const Known extends readonly [number, ...number[]]>(
  ...known: Known
): z.ZodLiteral<Known[number]> {
  return z.literal(known, {
    error: ({ input }) =>
      typeof input === "number" && input > Math.max(...known) ? `is ${input}, ${NEWER}` : undefined,
  });
}

export function isNewerFormat({ message }: { readonly message: string }): boolean {
  return message.endsWith(NEWER);
}
