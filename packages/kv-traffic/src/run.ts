import { type EndpointClient, EndpointError } from "@lanegate/endpoint";
import type { KvRun, KvSettings } from "@lanegate/schema";
import { checkCall } from "./arguments.js";
import { openEvidenceFolder } from "./evidence/folder.js";
import { judgeKv } from "./judge/index.js";
import { type KvPreview, type Prepared, prepare } from "./prepare.js";
import { type KvHooks, startRecorder } from "./recorder.js";
import type { KvPlanOptions } from "./target.js";
import type { Prompt } from "./traffic/conversation.js";
import { branchPrompts, sendChanged, sendControl, sendPressure, sendWarm } from "./traffic/script.js";
import { chatBody } from "./traffic/sender.js";
import { fitDocument } from "./traffic/sizer.js";

export interface KvOptions extends KvPlanOptions, KvHooks {
  /** A folder for `analysis.json` and the telemetry behind it. Left out, nothing is written. */
  readonly outDir?: string;
}

/** Shows the traffic that `runKv` would send. It asks the server about itself, and generates nothing. */
export async function planKv(
  server: string | EndpointClient,
  settings: KvSettings = {},
  options: KvPlanOptions = {},
): Promise<KvPreview> {
  checkCall("planKv", server, settings, options);
  return (await prepare(server, settings, { ...options, mayProbe: false })).preview;
}

/** Sends the warm, pressure and changed stages, and returns what was observed. `judgeKv` gives the verdict. */
export async function runKv(
  server: string | EndpointClient,
  settings: KvSettings = {},
  options: KvOptions = {},
): Promise<KvRun> {
  checkCall("runKv", server, settings, options);
  const folder = await openEvidenceFolder(options.outDir);
  const prepared = await prepare(server, settings, { ...options, mayProbe: true });
  const { traffic, warm } = prepared;
  const { plan } = traffic;
  const { run, stage } = await startRecorder(prepared, folder, options);

  const [first] = await stage("warm", (sent) => sendWarm(traffic, warm, sent));
  if (run.stages.warm?.captures_completed === 0 && !plan.optional_gates.includes("warm_captured")) {
    run.stopped ??= { cause: "not_captured", detail: "the warm stage captured nothing that could be restored" };
  }
  if (first?.reply && run.stopped === null) {
    const branches = branchPrompts({ ...warm, reply: first.reply }, plan);
    run.common_prefix_tokens = await commonPrefix(prepared, warm.prompt, branches[0] as Prompt);
    const controls =
      plan.answers === "control" ? await stage("control", (sent) => sendControl(traffic, branches, sent)) : [];
    await stage("pressure", (sent) => sendPressure(traffic, sent));
    await stage("changed", (sent) => sendChanged(traffic, branches, controls, sent));
  }

  const { decision, verdict, gates, advice } = judgeKv(run);
  await folder.saveAnalysis({ decision, verdict, gates, advice, ...run });
  options.signal?.throwIfAborted();
  return run;
}

const REHEARSAL_TOKENS = 160;

/** Plans a run, and sends one tiny request past the same telemetry. `judgeKvRehearsal` says whether a run can pass. */
export async function rehearseKv(
  server: string | EndpointClient,
  settings: KvSettings = {},
  options: KvOptions = {},
): Promise<KvRun> {
  checkCall("rehearseKv", server, settings, options);
  const folder = await openEvidenceFolder(options.outDir);
  const prepared = await prepare(server, settings, { ...options, mayProbe: false });
  const { traffic } = prepared;
  const { plan, sizer } = traffic;
  const tiny = await fitDocument(sizer, { seed: plan.seed, name: "rehearsal", tokens: REHEARSAL_TOKENS }, plan);
  const { run, stage } = await startRecorder(prepared, folder, options);
  await stage("warm", (sent) => sendWarm(traffic, tiny, sent));
  options.signal?.throwIfAborted();
  return run;
}

/** How far two prompts agree after the chat template; `null` if the server shows no token ids. */
async function commonPrefix({ target, settings }: Prepared, ...prompts: [Prompt, Prompt]): Promise<number | null> {
  const idsOf = async ({ messages }: Prompt): Promise<readonly number[] | null | undefined> =>
    (await target.engine.tokenize({ ...target, options: {} }, chatBody(target, settings, messages)))?.ids;
  try {
    const [one, other] = await Promise.all(prompts.map(idsOf));
    if (!one || !other) return null;
    const parting = one.findIndex((id, at) => id !== other[at]);
    return parting < 0 ? one.length : parting;
  } catch (error) {
    // This only serves the advice. If the server is gone, the next stage records that.
    if (error instanceof EndpointError) return null;
    throw error;
  }
}
