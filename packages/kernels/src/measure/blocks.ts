import { POISON_BYTES } from "../arms/buffers.js";
import type { Step } from "../protocol/messages.js";
import type { Sample } from "../workload/examiner.js";
import type { Pair } from "./pair.js";
import { blockSamples } from "./samples.js";

/**
 * Not the first CPU, which takes most interrupts. Always the same: after a change of core, a busy machine's scheduler
 * needs a while to clear it, which slows the first arm of the block alone.
 */
export const MOVE: Step = { do: "move", cpu: 1 };

/** On an H200 one placement of the buffers can be 5% faster than another. Luck must not last for many blocks. */
export const STAY_BLOCKS = 2;
/** Caches and predictors take about this long to settle after the other arm, or the harness, has used them. */
const SETTLING_MS = 2;
const REWRITTEN_SHARE = 1 / 16;

/**
 * The timed A-B-B-A blocks. Two processes that run the same code can differ by several percent for as long as they
 * live, through the core that they sit on and the pages that they were given, and that would win every block. So both
 * arms move to the same core, and keep getting new memory, which turns that bias into noise.
 *
 * From block to block every call moves on to the next set of buffers, and some sets get new contents. A set's inputs
 * and guard bands are hashed before it is overwritten or freed, so no damage goes unseen.
 */
export async function timeBlocks(pair: Pair): Promise<void> {
  const { blocks, cycles, warmup_cycles, mode, input_sets: sets } = pair.lane.plan.timing;
  const replacedAt = (block: number): number[] => {
    const count = block % STAY_BLOCKS === 0 || block === blocks ? sets : Math.ceil(sets * REWRITTEN_SHARE);
    return Array.from({ length: count }, (_, at) => (block * count + at) % sets).sort((a, b) => a - b);
  };
  const held: Sample[] = [];
  for (let block = 0; block < blocks; block++) {
    pair.report("timing", block, blocks);
    pair.when = `in timed block ${block}`;
    const [fresh, replaced] = [await blockSamples(pair, block), replacedAt(block)];
    for (const set of replaced) held[set] = fresh[set] as Sample;
    // Neither arm is always the first to ask for memory.
    const sessions = Math.floor(block / STAY_BLOCKS) % 2 === 0 ? pair.sessions : pair.sessions.toReversed();
    for (const session of sessions)
      await (block % STAY_BLOCKS === 0 ? session.stage(held, [MOVE]) : session.write(held, replaced));

    const calls = sessions[0]?.cycle.map((set) => (set + block) % sets) ?? [];
    for (const session of block === 0 && warmup_cycles > 0 ? sessions : []) {
      await session.take({ calls, cycles: warmup_cycles, mode, poison: POISON_BYTES[0], unseen: true });
    }
    const cycleMs = calls.length * Math.max(...sessions.map((session) => session.msPerCall));
    const settling = { calls, cycles: Math.min(cycles, Math.ceil(SETTLING_MS / cycleMs)), mode };
    // This also builds the graph.
    const before: Step[] = [MOVE, { do: "run", ...settling }];
    const isBrief = cycleMs < SETTLING_MS;
    const turns = {
      timed: { before, calls, cycles, mode },
      untimed: { before: isBrief ? before : [], ...settling, cycles: isBrief ? cycles : 1, unseen: true },
    };
    await pair.timeBlock(block, held, turns, replacedAt(block + 1));
  }
}
