import { corpusSpecSchema, type KernelPlan } from "@lanegate/schema";
import { z } from "zod";

const identitySchema = z.object({ spec: corpusSpecSchema });

/** No shape holds every witness of `hardened`, at every output and in both phases, in fewer. */
const LEAST_EPOCHS = 64;

/** What a pass on this corpus does not show. A quick command audits nothing, so nobody else would say. */
export function blindSpotsOf({ gather, workload }: KernelPlan): string[] {
  if (gather === null) return [];
  const { recipe, epochs, scale } = identitySchema.parse(workload.identity).spec;
  if (recipe === "laguna-m8-v1")
    return ["laguna-m8-v1 cannot see a fused multiply-add, a reordered sum or a 16-bit accumulator; `hardened` can"];
  const spots: string[] = [];
  if (epochs < LEAST_EPOCHS)
    spots.push(`${epochs} epochs cannot hold every witness; \`fixtures audit\` says what such a corpus misses`);
  if (gather.op === "gather-finalize" && gather.scale !== scale)
    spots.push(`the corpus's witnesses are built for the scale ${scale}; generate one with --scale ${gather.scale}`);
  return spots;
}
