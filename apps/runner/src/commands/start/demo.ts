import { join } from "node:path";
import { LanegateError } from "@lanegate/core";
import { findProgram, resolveUserPath } from "@lanegate/host";
import { reportCampaign, writeReport } from "@lanegate/report";
import {
  type CampaignOptions,
  type CampaignStatus,
  freezeCampaign,
  HOW_TO_GET,
  prepareCampaign,
  readCampaign,
  runCampaign,
} from "@lanegate/stages";
import type { Action } from "../../action.js";
import { verdictLine } from "../../terminal/gates.js";
import { shownPath } from "../../terminal/text.js";
import { statusJson, statusText } from "../campaign/print.js";
import { build } from "../record/build.js";
import { DEMOS, type Example } from "./catalogue.js";
import { clearForDemo, DEMO_LEDGER } from "./demo-dir.js";
import { CAMPAIGN_FILE, filesOf, writeExample } from "./example-files.js";
import { checkWrongKernel } from "./wrong-kernel.js";

type Flags = Pick<CampaignOptions, "dir" | "backend" | "devices">;

export const demo: Action<Flags> = async ({ args: [name = "kernel"], options, signal, onProgress, note }) => {
  const example: Example = DEMOS[name as keyof typeof DEMOS];
  if (example === DEMOS.serving && options.backend !== undefined) {
    throw new LanegateError("input", "bad_option", "--backend: the serving demo has no kernel");
  }
  if (example.models && findProgram("llama-server") === null) {
    const message = `this demo needs llama-server on PATH. ${HOW_TO_GET.llamaServer} \`lanegate demo\` needs no server.`;
    throw new LanegateError("unavailable", "program_not_found", message);
  }
  const dir = resolveUserPath(options.dir ?? (name === "kernel" ? "lanegate-demo" : `lanegate-demo-${name}`));
  await clearForDemo(dir, await filesOf(example));
  await writeExample(example, dir, (campaign) => forDemo(campaign, options.backend));

  const work = { dir, devices: options.devices, ledgerDir: join(dir, DEMO_LEDGER), signal, onProgress };
  const status = await throughEveryStep(join(dir, CAMPAIGN_FILE), work, note);
  const report = await writeReport(reportCampaign(await readCampaign(dir)), dir);
  const recordFlags = { args: [dir], options: {}, signal, onProgress, note, print: note };
  const submission = example.setsRecord && status.record.verdict === "pass" ? await build(recordFlags) : undefined;
  const wrong = example.wrongKernel ? await checkWrongKernel(example.wrongKernel, dir, { signal, onProgress }) : null;
  const lostBlocks = status.record.gates.some(({ id, verdict }) => id.startsWith("block_wins") && verdict === "fail");
  const paragraphs = [
    statusText(status),
    submission?.text,
    wrong?.text,
    `The report is ${shownPath(report.html)}.`,
    lostBlocks &&
      "Other work on this machine can cost a kernel its blocks. Unlike a campaign, a demo may be run again.",
    example.caveat,
  ];
  return {
    verdict: wrong?.verdict === "pass" ? "fail" : (submission?.verdict ?? status.record.verdict),
    json: {
      ...statusJson(status),
      report,
      submission: submission?.json ?? null,
      caveat: example.caveat ?? null,
      wrong_kernel: wrong?.json ?? null,
    },
    text: paragraphs.filter(Boolean).join("\n\n"),
  };
};

/** The file that the demo leaves says how it ran. */
function forDemo(campaign: string, backend: string | undefined): string {
  const quick = campaign.replace(/^profile: \w+/m, "profile: quick");
  return backend === undefined ? quick : quick.replace(/^( {2}backend:) \w+/m, `$1 ${backend}`);
}

async function throughEveryStep(
  file: string,
  work: CampaignOptions,
  note: (line: string) => void,
): Promise<CampaignStatus> {
  for (const step of [prepareCampaign, freezeCampaign]) {
    const status = await step(file, work);
    if (status.record.verdict !== "pass") return status;
    note(verdictLine("pass", `${status.record.step}: ${status.record.headline}`));
  }
  const status = await runCampaign(file, work);
  note("");
  return status;
}
