/** Ties what a submission says to the evidence that it names, so that an edit by hand shows. */
import { canonicalJson, type Fault } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import type { Payload } from "../payload/schema.js";

const MEASURED = [
  "tokSOut",
  "ttftMs",
  "tokSPrefill",
  "tokSTotal",
  "promptTokens",
  "outputTokens",
  "prefillTokens",
  "contextLength",
  "batchSize",
  "promptSha256",
  "promptSample",
  "outputSha256",
  "outputSample",
  "engineTimingsRaw",
  "engineFlags.concurrency",
  "engineFlags.temperature",
  "engineFlags.specDecoding",
  "engineFlags.specDraftTokens",
  "engineFlags.specAcceptedTokens",
  "engineFlags.specAcceptanceRate",
];
const DECLARED = [
  "hfId",
  "modelRevision",
  "quantization",
  "hardware",
  "engineName",
  "engineVersion",
  "backend",
  "engineFlags.commandSnippet",
];
const FIELDS = [...MEASURED, ...DECLARED];

// It guards against a slip or a shortcut. Anybody can compute it, so against forgery only the evidence helps.
const DIGITS = 4;
const SEALED_LINE = /(lanegate: source=.*) values=([0-9a-f]+)/g;

function digestOf(value: unknown): string {
  return sha256(canonicalJson(value ?? null).normalize()).slice(0, DIGITS);
}

function fieldOf(payload: Payload, field: string): unknown {
  return field.split(".").reduce<unknown>((value, key) => Reflect.get(Object(value), key), payload);
}

/** A short digest for each field, and one for the line that names the evidence. */
function sealOf(payload: Payload, line: string): string[] {
  return [...FIELDS.map((field) => fieldOf(payload, field)), line].map(digestOf);
}

export const SEAL_CHARACTERS: number = " values=".length + DIGITS * (FIELDS.length + 1);

/** `payload` must end its notes with its provenance line. */
export function withSeal(payload: Payload): Payload {
  const { notes = "" } = payload;
  return { ...payload, notes: `${notes} values=${sealOf(payload, notes.slice(notes.lastIndexOf("\n") + 1)).join("")}` };
}

/** The last such line counts, since a user's own words may quote the notes of an earlier run. */
function sealIn({ notes = "" }: Payload): { line: string; seal: string } | undefined {
  const [, line, seal] =
    [...notes.slice(Math.max(0, notes.lastIndexOf("lanegate: source="))).matchAll(SEALED_LINE)][0] ?? [];
  return line === undefined || seal === undefined ? undefined : { line, seal };
}

const REMEASURE = "is not what was measured; `lanegate record build` writes the measured value";

/** The fields that have changed since the submission was sealed. */
export function editFaults(payload: Payload): Fault[] {
  const { line, seal } = sealIn(payload) ?? {};
  if (line === undefined || seal === undefined) return [];
  return sealOf(payload, line).flatMap((digest, at) => {
    if (seal.startsWith(digest, at * DIGITS)) return [];
    const field = FIELDS[at];
    if (field === undefined)
      return { path: ["notes"], message: "its `lanegate:` line was edited; build the record again" };
    const message = MEASURED.includes(field)
      ? REMEASURE
      : "was edited by hand; give it to `lanegate record build` as a flag";
    return { path: field.split("."), message };
  });
}

export function isSealed(payload: Payload): boolean {
  return sealIn(payload) !== undefined;
}

/** The measured fields in which a submission differs from one that was built afresh from its evidence. */
export function measuredFaults(payload: Payload, rebuilt: Payload): Fault[] {
  // Releases cut a long sample in different ways, and its hash is compared.
  const fields = MEASURED.filter((field) => field !== "outputSample");
  const differs = (field: string): boolean =>
    canonicalJson(fieldOf(payload, field) ?? null) !== canonicalJson(fieldOf(rebuilt, field) ?? null);
  return fields.filter(differs).map((field) => ({ path: field.split("."), message: REMEASURE }));
}
