import { readProblem } from "../operation/problem/readers.js";
import type { ArmLoader } from "../torch/loader.js";

const COMPILED = "torch.compile";

/** The problem's own reference, compiled. */
export const compiledLoader: ArmLoader = {
  claims: ({ kernel }, { section }) => section.problem !== undefined && kernel === COMPILED,

  async prepare(_arm, _card, _signature, context) {
    const reference = await readProblem(context);
    return {
      ...reference,
      name: COMPILED,
      identity: { ...reference.identity, compiled: true },
      fingerprint: { compiled: reference.fingerprint ?? null },
      load: { ...(reference.load as object), kind: COMPILED },
    };
  },
};
