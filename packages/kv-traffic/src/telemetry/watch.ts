import { setTimeout as sleep } from "node:timers/promises";
import { LanegateError } from "@lanegate/core";
import type { KvReceipt, KvStage } from "@lanegate/schema";
import type { StageReader } from "../engines/engine.js";
import type { Target } from "../target.js";
import { followLog } from "./log-file.js";
import { countersBetween, type Scrape, scrape } from "./metrics.js";
import { assembleStage } from "./stage.js";

const POLL_MS = 100;
// Longer than the 10 s at which LMCache refreshes its counters.
const LAG_ALLOWANCE_MS = 12_000;
const MAX_KEPT_LINES = 10_000;

/** A stage, with the telemetry that it was read from. */
export interface WatchedStage {
  readonly stage: KvStage;
  readonly logLines: readonly string[];
  readonly metrics: readonly Scrape[];
}

export interface Watch {
  /** The metrics as they stood before the first stage. */
  readonly baseline: readonly Scrape[];
  /** Waits for telemetry to catch up with these requests and hold still. The next stage begins where this one ends. */
  endStage(sent: readonly KvReceipt[]): Promise<WatchedStage>;
}

/** Starts to watch a server, once what it did before has left its counters. */
export async function watchServer(target: Target, quietMs: number, signal?: AbortSignal): Promise<Watch> {
  const { client, engine, server, logPath, metricsUrls } = target;
  const log = logPath === null ? null : await followLog(logPath);
  // Not abortable, so that an interrupted run still records its last stage.
  const scrapeAll = (): Promise<Scrape[]> => Promise.all(metricsUrls.map((url) => scrape(client, url)));
  const earlier: KvStage[] = [];
  let before = await scrapeAll();

  const drainInto = async (reader: StageReader, kept: string[], gaps: Set<string>): Promise<void> => {
    try {
      const replaced = await log?.drain((line) => {
        const evidence = reader.addLine?.(line);
        if (evidence && kept.length < MAX_KEPT_LINES) kept.push(evidence);
      });
      if (replaced) gaps.add("the log was cut or replaced");
    } catch (error) {
      if (!(error instanceof LanegateError)) throw error;
      gaps.add(error.message);
    }
  };

  const settle = async (sent: readonly KvReceipt[]): Promise<WatchedStage> => {
    const reader = engine.stageReader(server, earlier);
    const [logLines, logGaps] = [[] as string[], new Set<string>()];
    const startedAt = performance.now();
    let [shown, changedAt] = ["", startedAt];
    for (;;) {
      const metrics = await scrapeAll();
      await drainInto(reader, logLines, logGaps);
      const counters = countersBetween(before, metrics);
      const reading = reader.read(sent, counters);
      const stage = assembleStage(sent, reading, { ...counters, gaps: [...counters.gaps, ...logGaps] });

      const [now, current] = [performance.now(), JSON.stringify(stage)];
      if (current !== shown) [shown, changedAt] = [current, now];
      const mayCatchUp = sent.length > 0 && (reading.lagging || isBehind(stage));
      // On a server that others keep busy it never holds still, and `accounting` says so.
      const isOverdue = now - startedAt > 3 * quietMs + (mayCatchUp ? LAG_ALLOWANCE_MS : 0);
      if ((!mayCatchUp && now - changedAt >= quietMs) || isOverdue || signal?.aborted) {
        before = metrics;
        return { stage, logLines, metrics };
      }
      await sleep(POLL_MS);
    }
  };

  const { metrics: baseline } = await settle([]);
  return {
    baseline,
    async endStage(sent) {
      const watched = await settle(sent);
      earlier.push(watched.stage);
      return watched;
    },
  };
}

function isBehind({ sent, telemetry }: KvStage): boolean {
  const answered = sent.filter(({ error }) => error === null).length;
  if (telemetry.restarted || answered < sent.length) return false;
  // A gauge may still show the last request for a moment after its reply.
  if (telemetry.still_running && (telemetry.requests ?? answered) <= answered) return true;
  return [telemetry.requests, telemetry.admissions].some((count) => count !== null && count < answered);
}
