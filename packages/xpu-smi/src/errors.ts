/** Something beside the answer that a careful caller wants to know. */
export interface Warning {
  readonly code: "tool_error" | "tool_message" | "no_devices" | "ragged_row" | "ignored_line" | "further_output";
  readonly message: string;
  /** Counted from 1, in the text as given. */
  readonly line: number | null;
}

export type XpuSmiErrorCode =
  | "empty"
  | "usage"
  | "no_devices"
  | "tool_error"
  | "malformed"
  | "unrecognised_shape"
  | "too_large"
  | "cannot_run"
  | "bad_argument";

interface Details extends ErrorOptions {
  readonly errno?: number | null;
  readonly expectedKeys?: readonly string[];
  readonly seenKeys?: readonly string[];
}

/** The only error that this package throws. */
export class XpuSmiError extends Error {
  override readonly name = "XpuSmiError";
  /** The tool's own number for the failure, where it printed one. */
  readonly errno: number | null;
  /** For `unrecognised_shape`: the keys or headings that would have been understood, and those that were there. */
  readonly expectedKeys: readonly string[];
  readonly seenKeys: readonly string[];

  constructor(
    readonly code: XpuSmiErrorCode,
    message: string,
    details: Details = {},
  ) {
    super(message, details);
    this.errno = details.errno ?? null;
    this.expectedKeys = details.expectedKeys ?? [];
    this.seenKeys = details.seenKeys ?? [];
  }
}

const MAX_SEEN_KEYS = 20;

export function unrecognisedShape(what: string, expectedKeys: readonly string[], seen: readonly string[]): XpuSmiError {
  const seenKeys = seen.slice(0, MAX_SEEN_KEYS).map(excerpt);
  const list = (keys: readonly string[]): string => keys.map((key) => JSON.stringify(key)).join(", ") || "nothing";
  const message = `unrecognised ${what}: expected ${list(expectedKeys)}; saw ${list(seenKeys)}`;
  return new XpuSmiError("unrecognised_shape", message, { expectedKeys, seenKeys });
}

/** Enough of a line to find it by. */
export function excerpt(text: string): string {
  const trimmed = text.trim();
  return trimmed.length > 200 ? `${trimmed.slice(0, 200)}…` : trimmed;
}
