import type { KernelPlan, KernelTrial } from "@lanegate/schema";
import { sum } from "@lanegate/schema/stats";
import { POISON_BYTES } from "../arms/buffers.js";
import type { Step } from "../protocol/messages.js";
import { bytesOf } from "../workload/tensors.js";
import { blockCases, type Case } from "./cases.js";
import type { Pair } from "./pair.js";

/**
 * Not the first CPU, which takes most interrupts. Always the same: after a change of core, a busy machine's scheduler
 * needs a while to clear it, which slows the first arm of the block alone.
 */
const MOVE: Step = { do: "move", cpu: 1 };

const RENEWED_BYTES_A_BLOCK = 4 * 1024 * 1024;
const LONGEST_STAY_BLOCKS = 8;
const REWRITTEN_SHARE = 1 / 16;

export interface BlockOptions extends Partial<Pick<KernelPlan["timing"], "blocks" | "cycles">> {
  /** Empties the cache before each timed arm. */
  readonly cold?: boolean;
}

/**
 * The timed A-B-B-A blocks. Two processes that run the same code can differ by several percent for as long as they
 * live, through the core that they sit on and the pages that they were given, and that would win every block. So both
 * arms move to the same core, and keep getting new memory, which turns that bias into noise.
 *
 * From block to block every call moves on to the next set of buffers, and some sets get new contents. A set's inputs
 * and guard bands are hashed before it is overwritten or freed, so no damage goes unseen.
 */
export async function timeBlocks(pair: Pair, options: BlockOptions = {}): Promise<KernelTrial[]> {
  const { blocks, cycles, warmup_cycles, mode, cold, input_sets: sets } = { ...pair.lane.plan.timing, ...options };
  const stay = stayOf(pair);
  const replacedAt = (block: number): number[] => {
    const count = block % stay === 0 || block === blocks ? sets : Math.ceil(sets * REWRITTEN_SHARE);
    return Array.from({ length: count }, (_, at) => (block * count + at) % sets).sort((a, b) => a - b);
  };
  const held: Case[] = [];
  const trials: KernelTrial[] = [];
  for (let block = 0; block < blocks; block++) {
    pair.report(cold ? "timing on a cold cache" : "timing", block, blocks);
    pair.when = `in timed block ${block}`;
    const [fresh, replaced] = [await blockCases(pair.lane, block), replacedAt(block)];
    for (const set of replaced) held[set] = fresh[set] as Case;
    const inputs = held.map((each) => each.inputs);
    // Neither arm is always the first to ask for memory.
    const sessions = Math.floor(block / stay) % 2 === 0 ? pair.sessions : pair.sessions.toReversed();
    for (const session of sessions)
      await (block % stay === 0 ? session.stage(inputs, [MOVE]) : session.write(inputs, replaced));

    const calls = sessions[0]?.cycle.map((set) => (set + block) % sets) ?? [];
    for (const session of block === 0 && warmup_cycles > 0 ? sessions : []) {
      await session.take({ calls, cycles: warmup_cycles, mode, poison: POISON_BYTES[0] });
    }
    // An untimed cycle builds the graph, and lets each arm find its own inputs in the cache.
    const before: Step[] = [MOVE, { do: "run", calls, cycles: 1, mode }];
    trials.push(await pair.timeBlock(block, held, { before, calls, cycles, mode, cold }, replacedAt(block + 1)));
  }
  return trials;
}

/**
 * How many blocks the buffers stay where they are. Luck with pages matters most for a small working set on a CPU,
 * which is cheap to move; over thousands of pages it evens out.
 */
function stayOf({ lane: { plan }, card }: Pair): number {
  if (card.control.card.device.kind === "gpu") return LONGEST_STAY_BLOCKS;
  const bytes = plan.timing.input_sets * sum(plan.workload.tensors.map(bytesOf));
  return Math.min(LONGEST_STAY_BLOCKS, Math.ceil(bytes / RENEWED_BYTES_A_BLOCK));
}
