import { closest, distance } from "fastest-levenshtein";
import type { z } from "zod";
import { LanegateError, refuseArgument } from "../errors.js";
import type { Path, SourceDocument } from "./source.js";
import { isNewerFormat } from "./version.js";

/** One thing wrong with a document, and where. */
export interface Fault {
  readonly path: Path;
  readonly message: string;
}

/** `stages.warm.done[0].id` */
export function formatPath(path: Path): string {
  if (!Array.isArray(path)) refuseArgument("formatPath", "path: expected a list of keys");
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
  return steps.join("").replace(/^\./, "");
}

/** `kernel.topk: expected number`, for a value that no file holds. */
export function faultText(fault: Fault): string {
  return `${formatPath(fault?.path)}: ${fault.message}`;
}

/** `campaign.yaml:7: kernel.topk: expected number` */
export function formatFault(document: SourceDocument, fault: Fault): string {
  if (!document?.lineOf || !fault?.path) refuseArgument("formatFault", "expected a parsed document, then a fault");
  return `${document.name}:${document.lineOf(fault.path)}: ${fault.path.length > 0 ? faultText(fault) : fault.message}`;
}

/** "; did you mean `topk`?", or nothing when no known word is close. */
export function didYouMean(word: string, known: readonly string[]): string {
  if (typeof word !== "string" || !Array.isArray(known)) refuseArgument("didYouMean", "expected a word, then a list");
  if (known.length === 0) return "";
  const lowered = known.map((each) => each.toLowerCase());
  const nearest = closest(word.toLowerCase(), lowered);
  // Two letters swapped count as two edits, so allow two in all but the shortest words.
  const isClose = distance(word.toLowerCase(), nearest) <= (nearest.length < 4 ? 1 : Math.max(2, nearest.length / 3));
  return isClose ? `; did you mean \`${known[lowered.indexOf(nearest)]}\`?` : "";
}

export type Checked<T> = { readonly value: T; readonly faults?: undefined } | { readonly faults: Fault[] };

/** Parses `value`, or lists its faults in a user's words. */
export function checkValue<Schema extends z.ZodType>(schema: Schema, value: unknown): Checked<z.output<Schema>> {
  if (!schema?.safeParse) refuseArgument("checkValue", "schema: expected a zod schema");
  const result = schema.safeParse(value, {
    reportInput: true,
    error: (issue) => {
      if (issue.input === undefined) return "is missing";
      if (issue.code !== "unrecognized_keys") return undefined;
      // Only here is the object's schema in reach: its keys travel to `faultsOf` as the message.
      const known = issue.inst !== undefined && "shape" in issue.inst ? Object.keys(issue.inst.shape ?? {}) : [];
      return known.join();
    },
  });
  if (result.success) return { value: result.data };
  const faults = result.error.issues.flatMap((issue) => faultsOf(issue, []));
  // A newer format may differ in any way, so its other faults would only mislead.
  const newer = faults.find(isNewerFormat);
  return { faults: newer === undefined ? faults : [newer] };
}

const QUOTE_TEXT = "; a text that holds a colon needs quotes around it";

function faultsOf(issue: z.core.$ZodIssue, base: Path): Fault[] {
  const path = [...base, ...issue.path.map((step) => (typeof step === "number" ? step : String(step)))];
  if (issue.code === "unrecognized_keys") {
    const known = issue.message.split(",").filter(Boolean);
    const listed = known.length > 0 ? `; the keys here are ${known.join(", ")}` : "";
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: `unknown key \`${key}\`${didYouMean(key, known) || (key.includes(" ") ? QUOTE_TEXT : listed)}`,
    }));
  }
  if (issue.code === "invalid_key") {
    const spacing = /:\S/.test(String(path.at(-1))) ? "; put a space after the colon" : "";
    return issue.issues.map(({ message }) => ({ path, message: message + spacing }));
  }
  if (issue.code === "invalid_union") {
    // Report the alternative that the user evidently meant: of the right type, and with the fewest faults.
    const meant = issue.errors.filter((issues) => issues.some((inner) => !isWrongKind(inner)));
    const [best] = meant.sort((a, b) => a.length - b.length);
    if (best !== undefined) return best.flatMap((inner) => faultsOf(inner, path));
  }
  return [{ path, message: issue.message.replace(/^Invalid (input|option): /, "") + remedyOf(issue) }];
}

/** For the slips that look right on the screen. The value is never quoted, since it may be a key. */
function remedyOf(issue: z.core.$ZodIssue): string {
  const { input } = issue;
  // A schema's own message already says what to write.
  if (!issue.message.startsWith("Invalid ")) return "";
  if (issue.code === "invalid_value" && typeof input === "string") {
    const words = issue.values.filter((value) => typeof value === "string");
    return didYouMean(input.normalize("NFKC").trim(), words);
  }
  if (issue.code !== "invalid_type") return "";
  if (issue.expected === "string" && typeof input === "number") return "; put it in quotes";
  const isQuotedNumber = typeof input === "string" && /^-?\d+(\.\d+)?$/.test(input);
  return issue.expected === "number" && isQuotedNumber ? "; leave out the quotes" : "";
}

function isWrongKind(issue: z.core.$ZodIssue): boolean {
  return issue.path.length === 0 && (issue.code === "invalid_type" || issue.code === "invalid_value");
}

const MAX_FAULTS_SHOWN = 20;

/** The document's value under `schema`, or an error that lists each fault with its file and line. */
export function parseWith<Schema extends z.ZodType>(schema: Schema, document: SourceDocument): z.output<Schema> {
  if (!document?.lineOf) refuseArgument("parseWith", "document: expected what `readDocument` gives");
  const checked = checkValue(schema, document.value);
  if (checked.faults === undefined) return checked.value;
  const lines = checked.faults.slice(0, MAX_FAULTS_SHOWN).map((fault) => formatFault(document, fault));
  if (checked.faults.length > lines.length) lines.push(`and ${checked.faults.length - lines.length} more`);
  throw new LanegateError("input", "invalid_document", lines.join("\n"));
}
