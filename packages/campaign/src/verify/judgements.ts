import { type Gate, messageOf } from "@lanegate/core";
import { campaignPlanSchema, type JournalEntry, type Judgement } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { entriesOf, historyOf, type StepLog } from "../journal/history.js";
import { absentJudge, judgeExhibit, judgeNamed, phaseNamed } from "../stage/judging.js";
import type { StageResult } from "../stage/stage.js";
import type { Harness } from "../steps/setting.js";
import { readSealed } from "../store/sealed-files.js";
import { differingGates, faultsOrDamage, figuresHold, gateOf } from "./findings.js";

/** Judges every stored observation again, rehearsals and idle checks included. */
export async function judgementsGate(dir: string, harness: Harness, entries: readonly JournalEntry[]): Promise<Gate> {
  const faults: string[] = [];
  for (const step of historyOf(entries).steps) {
    faults.push(...(await faultsOrDamage(() => stepFaults(dir, harness, step, entries))));
  }
  const gate = gateOf("gates", faults, "each follows from the observations");
  const absent = absentStages(harness, entries);
  if (faults.length > 0 || absent.length === 0) return gate;
  const reason = `the gates of ${absent.join(" and ")} were not recomputed, since no such stage is known here: give it in \`stages\` to \`verifyCampaign\`, or upgrade Lanegate`;
  return { ...gate, verdict: "unknown", reason };
}

/** The stages that were judged, and that this harness lacks. */
export function absentStages({ idleCheck, stages }: Harness, entries: readonly JournalEntry[]): string[] {
  const judged = new Set(entriesOf(entries, "judged").map(({ stage }) => stage));
  return [...judged].filter((stage) => ![idleCheck, ...stages].some(({ name }) => name === stage));
}

async function stepFaults(
  dir: string,
  harness: Harness,
  step: StepLog,
  all: readonly JournalEntry[],
): Promise<string[]> {
  const judged = entriesOf(step.entries, "judged");
  const [first] = judged;
  if (first === undefined) return [];
  // A run's packet is checked against this plan apart.
  const { planned } = historyOf(all.slice(0, first.seq));
  if (planned === undefined) return [`${first.file.path} was judged without a plan`];
  const plan = await readSealed(dir, planned.file, campaignPlanSchema);

  const faults: string[] = [];
  const results = { rehearsal: new Map<string, StageResult>(), smoke: new Map(), run: new Map() };
  for (const { stage, mode, file, judgement } of judged) {
    const phase = phaseNamed(plan, stage);
    const judge = judgeNamed([harness.idleCheck, ...harness.stages, absentJudge(phase, judgement)], phase);
    const result = await judgeExhibit(dir, judge, { phase, mode, file }, results[mode]).catch((cause: unknown) => {
      if (cause instanceof CampaignError) throw cause;
      throw new CampaignError("damaged_evidence", `${file.path} cannot be judged: ${messageOf(cause)}`, { cause });
    });
    results[mode].set(stage, result);
    const wrong = unfounded(judgement, result.judgement);
    faults.push(...wrong.map((what) => `the ${stage} ${what} does not follow from ${file.path}`));
  }
  return faults;
}

/** A later release may add an optional gate, which decides nothing. A mandatory one takes a new `judgeVersion`. */
function unfounded(stored: Judgement, due: Judgement): string[] {
  const owed = due.gates.filter(({ id, mandatory }) => mandatory || stored.gates.some((gate) => gate.id === id));
  return [
    ...differingGates(stored.gates, owed).map((id) => `gate ${id}`),
    ...(stored.conclusion === due.conclusion ? [] : ["conclusion"]),
    ...(figuresHold(stored.figures ?? {}, due.figures ?? {}) ? [] : ["summary of figures"]),
  ];
}
