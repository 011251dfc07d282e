import type { JournalEntry, SealedFile } from "@lanegate/schema";
import type { EntryOf } from "./journal.js";

/** One `prepare`, `freeze` or `run`, as the journal has it. */
export interface StepLog {
  readonly start: EntryOf<"started">;
  readonly entries: JournalEntry[];
}

/** Where a work directory stands. A new `prepare` sets aside any packet that was frozen before it. */
export interface History {
  readonly steps: readonly StepLog[];
  readonly latest: StepLog | undefined;
  /** The latest step, if the journal does not show its end. */
  readonly open: StepLog | undefined;
  readonly prepare: StepLog | undefined;
  readonly planned: EntryOf<"planned"> | undefined;
  readonly frozen: EntryOf<"frozen"> | undefined;
  readonly consumed: EntryOf<"consumed"> | undefined;
}

export function entriesOf<Event extends JournalEntry["event"]>(
  entries: readonly JournalEntry[] | undefined,
  event: Event,
): EntryOf<Event>[] {
  return (entries ?? []).filter((entry): entry is EntryOf<Event> => entry.event === event);
}

export function historyOf(entries: readonly JournalEntry[]): History {
  const steps: StepLog[] = [];
  for (const entry of entries) {
    if (entry.event === "started") steps.push({ start: entry, entries: [] });
    steps.at(-1)?.entries.push(entry);
  }
  const latest = steps.at(-1);
  const prepare = steps.findLast(({ start }) => start.step === "prepare");
  return {
    steps,
    latest,
    open: entriesOf(latest?.entries, "ended").length === 0 ? latest : undefined,
    prepare,
    planned: entriesOf(prepare?.entries, "planned")[0],
    frozen: entriesOf(entries.slice(prepare?.start.seq), "frozen").at(-1),
    consumed: entriesOf(entries, "consumed")[0],
  };
}

/** Every file that the journal vouches for. */
export function sealedFilesOf(entries: readonly JournalEntry[]): SealedFile[] {
  return entries.flatMap((entry) => {
    if (entry.event === "sealed") return entry.files;
    if (entry.event === "frozen") return [entry.packet];
    return entry.event === "planned" || entry.event === "judged" ? [entry.file] : [];
  });
}
