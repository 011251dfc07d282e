import { setTimeout as sleep } from "node:timers/promises";
import type { Progress, WorkOptions } from "@lanegate/core";
import type { IdleLook } from "@lanegate/schema";
import { judgeLook } from "./judge/card.js";
import { watchedMs } from "./judge/window.js";
import { takeLook, type Watch } from "./look.js";

/** A driver frees the memory of a process as it ends, or moments later. */
const SETTLE_MS = 5000;
const SETTLE_PAUSE_MS = 250;

export interface WindowRequest extends WorkOptions {
  readonly windowMs: number;
  readonly settle: boolean;
  /** Whether one card that is not idle ends the watch of the others. */
  readonly stopEarly: boolean;
}

/** Looks until the window is covered or there is nothing left to learn. */
export async function watchWindow(
  watch: Watch,
  { windowMs, settle, stopEarly, signal, onProgress }: WindowRequest,
): Promise<{ looks: IdleLook[]; settling_looks: number }> {
  const { plan, cards, observers, nowMs } = watch;
  const settling: IdleLook[] = [];
  const looks: IdleLook[] = [];
  const notIdle = new Set<string>();
  const worthKeeping = new Set<IdleLook | undefined>();
  const settleUntilMs = nowMs() + SETTLE_MS;
  for (;;) {
    const look = await takeLook(watch);
    const faults = judgeLook(plan, { observers }, look).filter(({ state }) => state !== "idle");
    const mayBeOurs = settle && plan.require_idle && looks.length === 0 && nowMs() < settleUntilMs;
    if (mayBeOurs && faults.length > 0 && faults.every(({ state }) => state === "busy")) {
      settling.push(look);
      onProgress?.({ task: "waiting for the cards to empty" });
      await sleep(SETTLE_PAUSE_MS, undefined, { signal });
      continue;
    }
    looks.push(look);
    if (faults.some(({ id }) => !notIdle.has(id))) worthKeeping.add(look);
    for (const { id } of faults) notIdle.add(id);

    const leftMs = windowMs - watchedMs(plan, looks);
    const decided = plan.require_idle && notIdle.size > 0 && (stopEarly || notIdle.size === cards.length);
    if (leftMs <= 0 || decided) break;
    onProgress?.(countdown(leftMs, windowMs, notIdle));
    const untilEndMs = leftMs - (nowMs() - look.started_ms);
    await sleep(Math.max(1, Math.min(plan.interval_ms, Math.ceil(untilEndMs))), undefined, { signal });
  }
  worthKeeping.add(looks[0]).add(looks.at(-1));
  const all = [...settling, ...looks].map((look) => (worthKeeping.has(look) ? look : withoutOutput(look)));
  return { looks: all, settling_looks: settling.length };
}

/** The words change every ten seconds, since away from a terminal each new wording is a line of its own. */
function countdown(leftMs: number, windowMs: number, notIdle: ReadonlySet<string>): Progress {
  const total = Math.ceil(windowMs / 1000);
  const seconds = Math.min(total, Math.ceil(leftMs / 10_000) * 10);
  const faults = notIdle.size > 0 ? ` (not idle: ${[...notIdle].join(", ")})` : "";
  return { task: `idle window: up to ${seconds} s left${faults}`, done: total - Math.ceil(leftMs / 1000), total };
}

function withoutOutput(look: IdleLook): IdleLook {
  return { ...look, calls: look.calls.map((call) => ({ ...call, stdout: null, stderr: null })) };
}
