import { type JournalEvent, journalWriter, readJournal } from "../journal/journal.js";

export function started(step: "prepare" | "freeze" | "run", boot_id: string | null = null): JournalEvent {
  const campaign = { lane: "é lane", model: null, quantization: null, profile: "quick", baseline: null } as const;
  const rules = { replacement: "disclose", consume: "before-candidate" } as const;
  const terms = { ...campaign, ...rules, stages: ["kernel"], overrides: {} };
  const local_time = "2026-07-24T05:04:30-04:00";
  return { event: "started", step, attempt: 1, lanegate_version: "0.1.0", local_time, boot_id, terms };
}

export async function writeJournal(dir: string, ...events: JournalEvent[]) {
  const journal = journalWriter(dir, await readJournal(dir));
  for (const event of events) journal.append(event);
  return journal.entries;
}
