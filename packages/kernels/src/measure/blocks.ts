import type { KernelPlan, KernelTrial } from "@lanegate/schema";
import { POISON_BYTES } from "../arms/buffers.js";
import type { Step } from "../protocol/messages.js";
import { blockCases } from "./cases.js";
import type { Pair } from "./pair.js";

/** Untimed, before every timed arm. Otherwise the second B of A-B-B-A alone would find its inputs in the cache. */
const SETTLING_CYCLES = 2;

/**
 * Not the first CPU, which takes most interrupts. Always the same: after a change of core, a busy machine's scheduler
 * needs a while to clear it, which slows the first arm of the block alone.
 */
const MOVE: Step = { do: "move", cpu: 1 };

export interface BlockOptions extends Partial<Pick<KernelPlan["timing"], "blocks" | "cycles">> {
  /** Empties the cache before each timed arm. */
  readonly cold?: boolean;
}

/**
 * The timed A-B-B-A blocks. Two processes that run the same code can differ by several percent for as long as they
 * live, through the core that they sit on and the pages that they were given, and that would win every block. So in
 * each block both arms move to the same core and get new memory, which turns that bias into noise.
 */
export async function timeBlocks(pair: Pair, options: BlockOptions = {}): Promise<KernelTrial[]> {
  const { blocks, cycles, warmup_cycles, mode, cold } = { ...pair.lane.plan.timing, ...options };
  const trials: KernelTrial[] = [];
  for (let block = 0; block < blocks; block++) {
    pair.report(cold ? "timing on a cold cache" : "timing", block, blocks);
    pair.when = `in timed block ${block}`;
    const cases = await blockCases(pair.lane, block);
    // Neither arm is always the first to ask for memory.
    const sessions = Math.floor(block / 2) % 2 === 0 ? pair.sessions : pair.sessions.toReversed();
    for (const session of sessions)
      await session.stage(
        cases.map(({ inputs }) => inputs),
        [MOVE],
      );
    const calls = sessions[0]?.cycle ?? [];
    if (block === 0 && warmup_cycles > 0) {
      for (const session of sessions)
        await session.take({ calls, cycles: warmup_cycles, mode, poison: POISON_BYTES[0] });
    }
    const before: Step[] = [MOVE, { do: "run", calls, cycles: Math.min(cycles, SETTLING_CYCLES), mode }];
    trials.push(await pair.trial("timing", block, cases, { before, calls, cycles, mode, cold }));
  }
  return trials;
}
