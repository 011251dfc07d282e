import { argument, checkArguments, overallVerdict } from "@lanegate/core";
import type { CampaignPlan, SealedFile } from "@lanegate/schema";
import { harnessArgument, optionsArgument } from "../arguments.js";
import { CampaignError } from "../errors.js";
import { refuseChangedBuilds, refuseDrift, refuseStageDrift } from "../identity/drift.js";
import { historyOf, sealedFilesOf } from "../journal/history.js";
import type { RememberedAttempt } from "../ledger/ledger.js";
import { withCards } from "../locks/cards.js";
import { readPackets } from "../packets/packets.js";
import { EVIDENCE, PACKETS } from "../store/layout.js";
import { sealFaults } from "../store/sealed-files.js";
import { withUnspentWorkDir } from "../work-dir/open.js";
import type { CampaignStatus } from "../work-dir/status.js";
import { consumptionOf } from "./consumption.js";
import { cardsOf } from "./plan.js";
import { type CampaignOptions, type Harness, requireJournal, settingOf, workDirOf } from "./setting.js";
import { runStages } from "./stage-machine.js";
import { performStep, type Step } from "./step.js";

/** Gives the frozen packet its one run. Whatever stops it before the packet is spent costs nothing. */
export async function run(file: string, harness: Harness, options: CampaignOptions = {}): Promise<CampaignStatus> {
  checkArguments("run", {
    file: [argument.path, file],
    harness: [harnessArgument, harness],
    options: [optionsArgument, options],
  });
  const dir = workDirOf(file, options);
  const notFrozen = new CampaignError(
    "not_frozen",
    `nothing is frozen in ${dir}; \`prepare\` and \`freeze\` come first`,
  );
  await requireJournal(file, harness, options, notFrozen);

  return withUnspentWorkDir(dir, options, async (journal) => {
    const { prepare, frozen } = historyOf(journal.entries);
    if (prepare === undefined || frozen === undefined) throw notFrozen;
    const { terms } = prepare.start;
    const setting = { ...(await settingOf(file, harness, options, terms.overrides)), terms };

    const remembered: RememberedAttempt[] = [];
    const status = await performStep("run", setting, journal, (step) => runPacket(step, frozen.packet, remembered));
    const { verdict, headline, journal_sha256 } = status.record;
    const outcome = `${verdict}: ${headline.split("\n")[0]}`;
    // The attempt is in the ledger already, and the record is written. Only this line would be missed.
    await Promise.allSettled(remembered.map((attempt) => attempt.conclude(outcome, journal_sha256)));
    return status;
  });
}

async function runPacket(step: Step, packet: SealedFile, remembered: RememberedAttempt[]): Promise<void> {
  const plan = await frozenPlan(step.dir, packet);
  const consumption = consumptionOf(step, plan, packet.sha256, remembered);
  await withCards(cardsOf(plan.stages), async () => {
    await consumption.consultLedger();
    await refuseDrift(step, plan);
    await refuseDamagedEvidence(step);
    if (step.campaign.consume === "at-start") await consumption.spend(null);

    await runStages(step, plan, {
      mode: "run",
      phases: plan.stages,
      // Much can change in an idle window, and more while earlier stages run.
      beforeStage: (phase) =>
        phase === plan.stages[0] ? refuseDrift(step, plan) : refuseStageDrift(step, plan, phase),
      async beforeCandidate({ candidate }) {
        await refuseChangedBuilds(step, plan);
        await consumption.spend(candidate);
      },
      // A stage that never announced its candidate must not get a finding for free.
      async onJudged({ candidate }, { gates, conclusion = "unmeasured" }) {
        if (overallVerdict(gates) === "pass" || conclusion !== "unmeasured") await consumption.spend(candidate);
      },
    });
  });
}

/** A run in a directory that `verify` fails already would spend the packet on a result that nobody could check. */
async function refuseDamagedEvidence({ dir, journal, folder }: Step): Promise<void> {
  const isOurs = (path: string): boolean => path.startsWith(`${folder}/`);
  const faults = await sealFaults(dir, [PACKETS, EVIDENCE], sealedFilesOf(journal.entries), isOurs);
  if (faults.length === 0) return;
  const lines = ["the work directory would not verify; restore it, or begin again in a new one:", ...faults];
  throw new CampaignError("damaged_evidence", lines.join("\n  "));
}

async function frozenPlan(dir: string, packet: SealedFile): Promise<CampaignPlan> {
  try {
    return (await readPackets(dir, packet)).plan;
  } catch (cause) {
    if (!(cause instanceof CampaignError) || cause.code !== "damaged_evidence") throw cause;
    throw new CampaignError("drift", `the plan is not as it was frozen: ${cause.message}`, { cause });
  }
}
