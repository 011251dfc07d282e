import { campaignPlanSchema, type JournalEntry, type Judgement, messageOf } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { entriesOf, historyOf, type StepLog } from "../journal/history.js";
import { judgeExhibit, judgeNamed, phaseNamed } from "../stage/judging.js";
import type { StageResult } from "../stage/stage.js";
import type { Harness } from "../steps/setting.js";
import { readSealed } from "../store/sealed-files.js";
import { differingGates, faultsOrDamage, figuresHold } from "./findings.js";

/** Judges every stored observation again, rehearsals and idle checks included. */
export async function judgementFaults(
  dir: string,
  harness: Harness,
  entries: readonly JournalEntry[],
): Promise<string[]> {
  const faults: string[] = [];
  for (const step of historyOf(entries).steps) {
    faults.push(...(await faultsOrDamage(() => stepFaults(dir, harness, step, entries))));
  }
  return faults;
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
    const judge = judgeNamed([harness.idleCheck, ...harness.stages], phase);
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
