import { sha256 } from "@lanegate/host";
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

/** One digest for several. A single one stands for itself. */
export function combine(digests: readonly string[]): string {
  return digests.length === 1 ? (digests[0] as string) : sha256(digests.join(""));
}
