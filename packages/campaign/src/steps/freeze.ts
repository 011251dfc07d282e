import { argument, checkArguments } from "@lanegate/core";
import { campaignPlanSchema } from "@lanegate/schema";
import { harnessArgument, optionsArgument } from "../arguments.js";
import { CampaignError } from "../errors.js";
import { refuseDrift } from "../identity/drift.js";
import { entriesOf, historyOf } from "../journal/history.js";
import { disclose, earlierAttempts, refuseReplacement, refuseSpentCopy } from "../ledger/earlier-attempts.js";
import { withCards } from "../locks/cards.js";
import { writePackets } from "../packets/packets.js";
import { outcomeOf } from "../record/outcome.js";
import { recordOf } from "../record/record.js";
import { readSealed } from "../store/sealed-files.js";
import { withUnspentWorkDir } from "../work-dir/open.js";
import { type CampaignStatus, statusOf } from "../work-dir/status.js";
import { candidatesOf, cardsOf } from "./plan.js";
import { type CampaignOptions, type Harness, requireJournal, settingOf, workDirOf } from "./setting.js";
import { performStep } from "./step.js";

/** Binds what the latest rehearsal ran into read-only packets. Asked again, it gives the same ones. */
export async function freeze(file: string, harness: Harness, options: CampaignOptions = {}): Promise<CampaignStatus> {
  checkArguments("freeze", {
    file: [argument.path, file],
    harness: [harnessArgument, harness],
    options: [optionsArgument, options],
  });
  const dir = workDirOf(file, options);
  const refuse = (why: string): CampaignError => new CampaignError("not_rehearsed", `${why}; \`prepare\` comes first`);
  await requireJournal(file, harness, options, refuse(`nothing was rehearsed in ${dir}`));

  return withUnspentWorkDir(dir, options, async (journal) => {
    const { prepare, planned, frozen } = historyOf(journal.entries);
    const setting = await settingOf(file, harness, options, prepare?.start.terms.overrides);
    if (prepare === undefined || planned === undefined || outcomeOf(prepare).verdict !== "pass") {
      throw refuse(`the latest rehearsal in ${dir} did not pass`);
    }
    const plan = await readSealed(dir, planned.file, campaignPlanSchema);
    // Identifying may open the cards.
    await withCards(cardsOf(plan.stages), () => refuseDrift(setting, plan));
    const earlier_attempts = await earlierAttempts(setting, candidatesOf(plan));
    refuseReplacement(setting, earlier_attempts);
    if (frozen !== undefined) {
      refuseSpentCopy(frozen.packet.sha256, earlier_attempts);
      const nextStep = entriesOf(journal.entries, "started").find(({ seq }) => seq > frozen.seq);
      if (nextStep === undefined) return statusOf(dir, journal);
      // A run has been stopped since, and `record.json` is about that.
      return { dir, state: "frozen", record: recordOf(journal.entries.slice(0, nextStep.seq)) };
    }

    const journal_sha256 = (journal.entries.at(-1) ?? planned).sha256;
    const freezing = {
      lane: setting.terms.lane,
      frozen_at: new Date().toISOString(),
      journal_sha256,
      earlier_attempts,
    };
    return performStep("freeze", setting, journal, async (step) => {
      disclose(step.journal, earlier_attempts);
      step.journal.append({ event: "frozen", packet: await writePackets(dir, step.folder, plan, freezing) });
    });
  });
}
