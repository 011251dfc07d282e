import { argument, checkArguments, type Fault } from "@lanegate/core";
import { provenanceIn } from "../assemble/provenance.js";
import { isSealed, measuredFaults } from "../assemble/seal.js";
import type { Payload } from "./schema.js";

/**
 * For a submission that names its evidence and has no seal, as the first release wrote them: the fields that this
 * evidence does not bear out. `null` if `rebuild` finds no such evidence. Any other submission has nothing to check.
 */
export async function checkAgainstEvidence(
  payload: Payload,
  rebuild: () => Promise<Payload | null>,
): Promise<Fault[] | null> {
  checkArguments("checkAgainstEvidence", {
    payload: [argument.object, payload],
    rebuild: [argument.callback, rebuild],
  });
  const named = provenanceIn(payload.notes)?.evidenceSha256;
  if (named === undefined || isSealed(payload)) return [];
  const rebuilt = await rebuild();
  return rebuilt !== null && provenanceIn(rebuilt.notes)?.evidenceSha256 === named
    ? measuredFaults(payload, rebuilt)
    : null;
}
