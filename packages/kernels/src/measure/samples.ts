import type { Sample } from "../workload/examiner.js";
import type { Pair } from "./pair.js";

/** One for each set of buffers. From one block to the next, every set gets other inputs. */
export async function blockSamples(pair: Pair, block: number): Promise<Sample[]> {
  const sets = pair.lane.plan.timing.input_sets;
  const samples: Sample[] = [];
  for (let set = 0; set < sets; set++)
    samples.push(await pair.sample({ kind: "timing", number: (block + set) % (sets + 1) }));
  return samples;
}
