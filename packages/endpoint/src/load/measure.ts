import { sum } from "@lanegate/core/stats";
import { peakMemory } from "./memory.js";
import type { LoadPoint, PointSample, Wave } from "./point.js";
import type { LoadTarget } from "./target.js";
import { startWaves, type WaveOptions } from "./waves.js";

const ENOUGH = { leastMs: 3000, mostMs: 30_000, waves: 32 };

/**
 * With no count given, waves go on until they have taken long enough to average over, and as long as the start that
 * they make use of.
 */
export function hasEnough(waves: readonly Wave[], repeats: number | undefined, startMs = 0): boolean {
  if (repeats !== undefined) return waves.length >= repeats;
  const enoughMs = Math.min(Math.max(ENOUGH.leastMs, startMs), ENOUGH.mostMs);
  return waves.length >= ENOUGH.waves || sum(waves.map(waveMs)) >= enoughMs;
}

export function waveMs({ requests }: Wave): number {
  return Math.max(...requests.map(({ sent_ms, total_ms }) => sent_ms + total_ms));
}

export interface MeasureOptions extends WaveOptions {
  readonly repeats?: number | undefined;
  /** Whether these waves settle the matter, so that the rest need not be sent. */
  readonly isSettled?: (waves: readonly Wave[]) => boolean;
  /** The server's process, for its memory. */
  readonly pid?: number | null;
}

/** One server at one load. */
export async function measurePoint(
  target: LoadTarget,
  point: LoadPoint,
  options: MeasureOptions = {},
): Promise<PointSample> {
  const next = await startWaves(target, point, options);
  const waves: Wave[] = [];
  while (!hasEnough(waves, options.repeats) && !options.isSettled?.(waves)) waves.push(await next());
  return { waves, ...(await peakMemory(options.pid ?? null)) };
}
