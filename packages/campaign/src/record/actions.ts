import { CAMPAIGN_FORMAT_VERSION, type CampaignAction, type Conclusion, type JournalEntry } from "@lanegate/schema";

/** What a record of each format version speaks of. `verify` derives the list again, so a released one never changes. */
const LISTED: Record<JournalEntry["schema_version"], readonly CampaignAction[]> = {
  1: [
    "candidate native import",
    "tensor allocation",
    "candidate primitive",
    "control primitive",
    "timing",
    "profiler",
    "counter capture",
    "model load",
    "endpoint",
    "generation",
    "benchmark",
    "payload",
    "network access",
    "LocalMaxxing submission",
    "service change",
    "reboot",
  ],
};

/** A rehearsal times the control against itself. In a record these two mean measuring the candidate. */
const OF_THE_CANDIDATE: readonly CampaignAction[] = ["timing", "benchmark"];
const IMPLIED_BY_A_MEASUREMENT: readonly CampaignAction[] = [
  "candidate native import",
  "candidate primitive",
  "timing",
];
const MEASURED: readonly (Conclusion | undefined)[] = ["faster", "not_faster", "slower", "proven", "not_proven"];

/** Whether a stage of the run came to a conclusion that takes a measurement. */
export function wasMeasured(entries: readonly JournalEntry[]): boolean {
  return entries.some(
    (entry) => entry.event === "judged" && entry.mode === "run" && MEASURED.includes(entry.judgement.conclusion),
  );
}

/** The actions that the journal shows no sign of. Each is journalled before it is done, so a kill hides none. */
export function actionsNotPerformed(entries: readonly JournalEntry[]): CampaignAction[] {
  const performed = new Set(wasMeasured(entries) ? IMPLIED_BY_A_MEASUREMENT : []);
  for (const entry of entries) {
    if (entry.event !== "performing") continue;
    for (const action of entry.actions) {
      if (entry.mode === "run" || !OF_THE_CANDIDATE.includes(action)) performed.add(action);
    }
  }
  if (performed.has("candidate primitive")) performed.add("candidate native import");
  return LISTED[entries.at(-1)?.schema_version ?? CAMPAIGN_FORMAT_VERSION].filter((action) => !performed.has(action));
}
