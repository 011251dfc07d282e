import { randomInt } from "node:crypto";
import { sum } from "@lanegate/core/stats";
import type { ArmRole, CardObservation } from "@lanegate/schema";
import { POISON_BYTES } from "../arms/buffers.js";
import type { Sighting, Turn } from "../arms/session.js";
import { runsOnOwnCopies } from "../judge/arm-kinds.js";
import { needsMoreFreshBlocks } from "../judge/fresh.js";
import type { Scope } from "../judge/scope.js";
import type { Step } from "../protocol/messages.js";
import { ROLES } from "../roles.js";
import type { Sample } from "../workload/examiner.js";
import { bytesOf } from "../workload/tensors.js";
import { MOVE, STAY_BLOCKS } from "./blocks.js";
import type { Pair } from "./pair.js";

type Fresh = NonNullable<CardObservation["fresh"]>;
type Extra = "cold" | "hot";

/** One pass over very few small sets would be too brief for the clock. */
const FEWEST = { sets: 8, withinBytes: 4 * 1024 * 1024 };
/** With fewer, none can be spared for the untimed first call. */
const SETS_FOR_A_LEAD = 3;
const EXTRA_BLOCKS = 6;
const HOT_MS = 3;

/**
 * Times both arms on values that they have never seen, one call for each set of buffers, until it is clear whether the
 * gain is still there. The values go into buffers that the arms have just used, so caches are as warm as in the timed
 * blocks, and compiling, tuning and packing are over.
 */
export async function timeFreshBlocks(pair: Pair, scope: Scope, extras: readonly Extra[]): Promise<void> {
  const { plan, workload } = pair.lane;
  if (plan.shortcuts === undefined) return;
  const fitting = Math.floor(FEWEST.withinBytes / sum(workload.tensors.map(bytesOf)));
  const sets = [...Array(Math.max(plan.timing.input_sets, Math.min(FEWEST.sets, fitting))).keys()];
  const timed = sets.length < SETS_FOR_A_LEAD ? sets : sets.slice(1);
  // Each run of the arms has new processes, so one seed serves a whole watch or sweep, and the judge keeps its answers.
  const draw = async (): Promise<number> => randomInt(2 ** 30);
  const seed = await (pair.lane.options.workshop?.keep("seed of new values", draw, "always") ?? draw());
  const fresh: Fresh = { seed, calls: timed.length, blocks: [] };
  pair.notes.fresh = fresh;
  const pass = { calls: timed, cycles: 1, mode: plan.timing.mode };
  // Wakes the arm's threads, and brings its code into the cache.
  const lead: Step[] = timed === sets ? [] : [{ do: "run", ...pass, calls: [0] }];

  // An arm with memory of its own gets its inputs after the cache is emptied, which fills it again.
  const possible = extras.filter((extra) => extra !== "cold" || !ROLES.some((role) => runsOnOwnCopies(plan, role)));
  let held: Sample[] = [];
  for (const number of sets) held.push(await pair.sample({ kind: "timing", number: number % plan.timing.input_sets }));
  for (let block = 0; needsMoreFreshBlocks(plan, pair.observation(), scope); block++) {
    pair.report("timing on new values", block, block + 1);
    pair.when = `in block ${block} on new values`;
    const order: ArmRole[] = block % 2 === 0 ? ["control", "candidate"] : ["candidate", "control"];
    if (block % STAY_BLOCKS === 0) for (const role of order) await pair.arm(role).stage(held, [MOVE]);
    held = [];
    for (const set of sets)
      held.push(await pair.sample({ kind: "fresh", number: fresh.seed + block * sets.length + set }));

    const inTurn = async (turn: Turn): Promise<Record<ArmRole, Sighting>> => {
      const seen: Partial<Record<ArmRole, Sighting>> = {};
      for (const role of order) seen[role] = await pair.takeAlone(role, turn);
      return seen as Record<ArmRole, Sighting>;
    };
    const turn = { ...pass, before: [MOVE], lead };
    await inTurn({ ...turn, poison: POISON_BYTES[1], unseen: true });
    const first = await inTurn({ ...turn, samples: held, poison: POISON_BYTES[0] });
    // All is as before, but that the arm knows these values, and finds its own answers in the outputs.
    const again = await inTurn({ ...turn, samples: held, poison: null });
    for (const role of order) again[role].inspection = await pair.arm(role).inspect(sets);
    const seen = { control: [first.control, again.control], candidate: [first.candidate, again.candidate] };
    fresh.blocks.push(await pair.trial("timing", plan.timing.blocks + block, held, seen, sets));

    for (const extra of block < EXTRA_BLOCKS ? possible : []) {
      const turn = extra === "cold" ? { ...pass, before: [MOVE], cold: true } : hotTurn(pair);
      const { control, candidate } = await inTurn({ ...turn, poison: POISON_BYTES[1], unseen: true });
      fresh[extra] ??= { calls: turn.calls.length * turn.cycles, blocks: [] };
      fresh[extra].blocks.push({ control_ms: control.elapsedMs, candidate_ms: candidate.elapsedMs });
    }
  }
}

/** The same for every block. */
function hotTurn(pair: Pair): Omit<Turn, "poison"> {
  const { calls, cycles, mode } = pair.lane.plan.timing;
  const cycleMs = (pair.observation().timing[0]?.control[0]?.elapsed_ms ?? 0) / cycles;
  const run = { calls: Array<number>(calls).fill(0), cycles: Math.min(cycles, Math.ceil(HOT_MS / cycleMs)), mode };
  return { ...run, before: [MOVE], lead: [{ do: "run", ...run }] };
}
