import { LanegateError, messageOf } from "@lanegate/core";
import type { KvRun, KvStage } from "@lanegate/schema";
import type { EvidenceFolder } from "./evidence/folder.js";
import type { KvPreview, Prepared } from "./prepare.js";
import { sampleCgroup } from "./telemetry/cgroup.js";
import { watchServer } from "./telemetry/watch.js";
import type { StageName } from "./traffic/script.js";
import type { Exchange } from "./traffic/sender.js";

export interface KvHooks {
  /** Awaited once all is ready, just before the warm request. */
  beforeTraffic?(preview: KvPreview): void | Promise<void>;
  afterStage?(name: string, stage: KvStage): void | Promise<void>;
}

export interface Recorder {
  readonly run: KvRun;
  /** Sends a stage and records it, however it ends. Once the run has stopped, it sends nothing. */
  stage(name: StageName, send: (sent: Exchange[]) => Promise<void>): Promise<Exchange[]>;
}

export async function startRecorder(prepared: Prepared, folder: EvidenceFolder, hooks: KvHooks): Promise<Recorder> {
  const { target, traffic, preview } = prepared;
  const { plan, signal, onProgress } = traffic;
  const { server, cgroupDir } = target;
  onProgress?.({ task: "Waiting for the server to be quiet" });
  const watch = await watchServer(target, plan.quiet_ms, signal);
  signal?.throwIfAborted();
  const before = cgroupDir === null ? null : sampleCgroup(cgroupDir);
  const run: KvRun = {
    schema_version: 2,
    stages: {},
    files: folder.files,
    server,
    plan,
    common_prefix_tokens: null,
    memory: cgroupDir === null || before === null ? null : { cgroup: cgroupDir, before, after: null },
    stopped: null,
  };
  await folder.savePlan({ server, plan }, watch.baseline);
  await hooks.beforeTraffic?.(preview);

  const stage: Recorder["stage"] = async (name, send) => {
    const sent: Exchange[] = [];
    if (run.stopped !== null) return sent;
    try {
      await send(sent);
    } catch (error) {
      if (!(error instanceof LanegateError) && !signal?.aborted) throw error;
      const isBudget = error instanceof LanegateError && error.code === "over_budget";
      run.stopped = { cause: isBudget ? "over_budget" : "request_failed", detail: messageOf(error) };
    }
    const receipts = sent.map(({ receipt }) => receipt);
    const failed = receipts.find(({ error }) => error !== null);
    if (failed !== undefined) run.stopped = { cause: "request_failed", detail: `${failed.id}: ${failed.error}` };

    const watched = sent.length === 0 ? null : await watch.endStage(receipts);
    if (signal?.aborted) run.stopped = { cause: "interrupted", detail: messageOf(signal.reason) };
    if (run.memory !== null) run.memory.after = sampleCgroup(run.memory.cgroup);
    if (watched === null) return sent;
    run.stages[name] = watched.stage;
    await folder.saveStage(name, watched, plan.keep_text ? sent : null);
    await hooks.afterStage?.(name, watched.stage);
    return sent;
  };
  return { run, stage };
}
