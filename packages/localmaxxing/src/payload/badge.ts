import { sha256 } from "@lanegate/host";
import type { Payload } from "./schema.js";

const CANONICAL_HASHES = [
  "9000edaadb16fc77ab78b39917245a03d4d7585c3ba770cb045a47a0e0683445", // reasoning-v1
  "a737db738bd4e37881d1737f8dc51cae0295eff9ece6551d39826ce8ed43a690", // code-v1
];
const NONCE_LINE = /^\[LocalMaxxing cache-bust nonce: [^\]\n]*\]\n/;
export const BADGE_OUTPUT_TOKENS = 256;
// The service's own tolerance is not published.
const DRAFT_TOLERANCE = 0.1;

/** What keeps a run from the verified badge, but for the bandwidth ceiling, which only the service can compute. */
export function badgeLacks(payload: Payload): string[] {
  const {
    promptSha256,
    promptSample,
    outputSample,
    engineTimingsRaw,
    batchSize,
    outputTokens = 0,
    engineFlags,
  } = payload;
  const isCanonical = CANONICAL_HASHES.includes(promptSha256 ?? "");
  const needs: [boolean, string][] = [
    [isCanonical, "promptSha256 of a canonical prompt"],
    [
      promptSample !== undefined && sha256(promptSample.replace(NONCE_LINE, "")) === promptSha256,
      "promptSample holding that prompt's text",
    ],
    [Boolean(outputSample?.trim()), "outputSample"],
    [engineTimingsRaw !== undefined, "engineTimingsRaw"],
    [batchSize === 1, "batchSize of 1"],
    [(engineFlags?.concurrency ?? 1) <= 1, "engineFlags.concurrency of at most 1"],
    [outputTokens >= BADGE_OUTPUT_TOKENS, `outputTokens of at least ${BADGE_OUTPUT_TOKENS}`],
  ];
  return [...needs.flatMap(([holds, what]) => (holds ? [] : what)), ...draftLacks(payload)];
}

/** A run that names a draft model or method speculates, unless it says that it does not. */
function speculates(flags: NonNullable<Payload["engineFlags"]>): boolean {
  const namesDraft = Boolean(flags.specNumTokens || flags.specModel || flags.specDraftModel || flags.specMethod);
  return Boolean(flags.mtpEnabled) || (flags.specDecoding ?? namesDraft);
}

function draftLacks({ engineFlags: flags, outputTokens = 0 }: Payload): string[] {
  if (flags === undefined || !speculates(flags)) return [];
  const { specDraftTokens: drafted, specAcceptedTokens: accepted, specNumTokens: perCycle } = flags;
  if (drafted === undefined || accepted === undefined)
    return ["engineFlags.specDraftTokens and specAcceptedTokens of one request"];
  const implied = perCycle ? accepted + drafted / perCycle : outputTokens;
  return accepted > drafted || Math.abs(implied - outputTokens) > outputTokens * DRAFT_TOLERANCE
    ? [
        `draft counters of one request: these imply ${Math.round(Math.max(implied, accepted))} output tokens, not ${outputTokens}`,
      ]
    : [];
}
