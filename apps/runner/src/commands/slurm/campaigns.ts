import { type Block, LanegateError, mergeCardGates, type Section } from "@lanegate/core";
import { reportCampaign, writeReport } from "@lanegate/report";
import type { TaskStatus } from "@lanegate/slurm";
import { type CampaignEvidence, readCampaign } from "@lanegate/stages";

export interface CollectedTask {
  readonly task: TaskStatus & { readonly packet_spent?: boolean; readonly work_dir?: string };
  readonly sections: Section[];
}

/**
 * A campaign's verdict comes from its evidence, which outlives a job that died. Other tasks stay as they are.
 * To `collect` is also to verify the evidence, and to write its own report.
 */
export async function withEvidence(task: TaskStatus, purpose: "status" | "collect"): Promise<CollectedTask> {
  const [first] = task.attempts;
  if (task.campaign === undefined || first === undefined || task.state === "running") return { task, sections: [] };
  try {
    const evidence = await readCampaign(task.campaign, { verify: purpose === "collect" });
    const facts = { packet_spent: evidence.record.packet_spent, work_dir: evidence.dir };
    const read = { ...task, ...findingOf(task, evidence, first.started_at), ...facts };
    if (purpose === "status") return { task: read, sections: [] };
    const { html } = await writeReport(reportCampaign(evidence), evidence.dir);
    return { task: read, sections: [sectionOf(task, evidence, html)] };
  } catch (error) {
    if (!(error instanceof LanegateError)) throw error;
    if (error.code === "not_a_work_directory" && task.state !== "finished") return { task, sections: [] };
    const verdict = error.code === "not_intact" ? "fail" : "unknown";
    return { task: { ...task, verdict, headline: error.message }, sections: [] };
  }
}

function findingOf(
  { state, headline }: TaskStatus,
  { record, journal }: CampaignEvidence,
  startedAt: string,
): Pick<TaskStatus, "state" | "verdict" | "headline"> {
  const [own = ""] = record.headline.split("\n");
  const spentAt = journal.find(({ event }) => event === "consumed")?.at;
  // The file may have changed since, so that result is not this batch's.
  if (spentAt !== undefined && spentAt < startedAt) {
    const why = `it had its one run before this batch (${record.verdict}: ${own}); a copy of the file under another name is a new attempt`;
    return { state: "error", verdict: "unknown", headline: why };
  }
  const verdict = record.step === "run" || record.verdict === "fail" ? record.verdict : "unknown";
  if (state === "finished") return { state, verdict, headline: own };
  if (spentAt === undefined) return { state, verdict: "unknown", headline: `${headline}; its one run is still unused` };
  return { state, verdict, headline: `${headline}, and its one run is used: ${own}` };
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
