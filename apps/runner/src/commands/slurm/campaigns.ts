import { type Block, LanegateError, mergeCardGates, type Section } from "@lanegate/core";
import { reportCampaign, writeReport } from "@lanegate/report";
import type { TaskStatus } from "@lanegate/slurm";
import { type CampaignEvidence, readCampaign } from "@lanegate/stages";

export interface CollectedTask {
  readonly task: TaskStatus & { readonly packet_spent?: boolean; readonly work_dir?: string };
  readonly sections: Section[];
}

/** A campaign's verdict comes from its verified evidence, which outlives a job that died. Other tasks stay as they are. */
export async function withEvidence(task: TaskStatus): Promise<CollectedTask> {
  const [first] = task.attempts;
  if (task.campaign === undefined || first === undefined || task.state === "running") return { task, sections: [] };
  try {
    const evidence = await readCampaign(task.campaign, { verify: true });
    const { html } = await writeReport(reportCampaign(evidence), evidence.dir);
    const { packet_spent, verdict } = evidence.record;
    const counts = task.state === "finished" ? evidence.record.step === "run" || verdict === "fail" : packet_spent;
    const found = { verdict: counts ? verdict : "unknown", headline: headlineOf(task, evidence, first.started_at) };
    return {
      task: { ...task, ...found, packet_spent, work_dir: evidence.dir },
      sections: [sectionOf(task, evidence, html)],
    };
  } catch (error) {
    if (!(error instanceof LanegateError)) throw error;
    if (error.code === "not_a_work_directory" && task.state !== "finished") return { task, sections: [] };
    return {
      task: { ...task, verdict: error.code === "not_intact" ? "fail" : "unknown", headline: error.message },
      sections: [],
    };
  }
}

function headlineOf({ state, headline }: TaskStatus, { record, journal }: CampaignEvidence, startedAt: string): string {
  const [own = ""] = record.headline.split("\n");
  const spentAt = journal.find(({ event }) => event === "consumed")?.at;
  if (spentAt !== undefined && spentAt < startedAt) return `${own} (its one run came before this batch)`;
  if (state === "finished") return own;
  return spentAt === undefined
    ? `${headline}; its one run is still unused`
    : `${headline}, and its one run is used: ${own}`;
}

function sectionOf({ name }: TaskStatus, { record, packetSha256 }: CampaignEvidence, page: string): Section {
  const rows = mergeCardGates(record.gates).map(({ id, verdict, mandatory, reason }) => [
    { code: id },
    { verdict, mandatory },
    { message: reason },
  ]);
  const facts: Block = {
    kind: "facts",
    facts: [
      ["Campaign", { code: name }],
      ["Result", { message: record.headline }],
      ["Packet", packetSha256 === null ? "not frozen" : { code: packetSha256 }],
      ["Next", { message: record.next_action }],
      ["Full report", { code: page }],
    ],
  };
  const warnings: Block[] = record.warnings.length > 0 ? [{ kind: "warnings", messages: record.warnings }] : [];
  const gates: Block = {
    kind: "folded",
    summary: "Gates",
    blocks: [{ kind: "table", columns: ["Gate", "Verdict", "Finding"], rows }],
  };
  return { title: record.lane, blocks: [facts, ...warnings, ...(rows.length > 0 ? [gates] : [])] };
}
