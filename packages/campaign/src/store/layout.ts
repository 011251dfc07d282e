/** Ends the name of a default work directory. */
export const WORK_DIR_SUFFIX = ".lanegate";

// Sealed.
export const JOURNAL = "journal.jsonl";
export const RECORD = "record.json";
export const EVIDENCE = "evidence";
export const PACKETS = "packets";

// Unsealed.
export const CACHE = "cache";
export const GIT_ATTRIBUTES = ".gitattributes";
export const LOCK = ".lock";
export const NEXT_RECORD = ".record.next";
export const RESERVE = ".reserve";
export const DISK_WAS_FULL = ".disk-was-full";

/** What holds a campaign's evidence, at the top of a work directory. Moved together, they still verify. */
export const SEALED_NAMES: readonly string[] = [JOURNAL, RECORD, EVIDENCE, PACKETS];

/** All that Lanegate writes at the top of a work directory. */
export const OWN_NAMES: readonly string[] = [
  ...SEALED_NAMES,
  ...[CACHE, GIT_ATTRIBUTES, LOCK, NEXT_RECORD, RESERVE, DISK_WAS_FULL, "report.html", "report.md"],
];

/** The one folder that a step may add sealed files to. */
export function stepFolder({ step, attempt }: { step: string; attempt: number }): string {
  return step === "freeze" ? `${PACKETS}/${attempt}` : `${EVIDENCE}/${step}-${attempt}`;
}
