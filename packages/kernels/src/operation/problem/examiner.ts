/** Inputs are made and outputs compared on the card, by the judge. Only digests and figures come here. */
import { jsonValueSchema } from "@lanegate/core";
import { type ArmRole, type CardObservation, formatVerdictSchema, sha256Schema } from "@lanegate/schema";
import { z } from "zod";
import { type FamilyAccuracy, familyAccuracySchema } from "../../accuracy/figures.js";
import { judgeAccuracy, judgeFamily } from "../../accuracy/judge.js";
import { combine } from "../../measure/digests.js";
import { ROLES } from "../../roles.js";
import type { Comparison, Draw, Examiner, InHand } from "../../workload/examiner.js";
import { type CardSample, cardCourier, type Offsets } from "./courier.js";
import type { Judge } from "./judge.js";

/** Each needs its own float64 runs, so the timed sets of buffers share a few. */
const TIMING_SEEDS = 5;
const THROWAWAY_SEED = 999;
const FIRST_FRESH_SEED = 1000;

const lookSchema = z.object({ sha256: sha256Schema, figures: familyAccuracySchema.nullable() });
const remarkSchema = z.object({
  oracle: z.record(z.string(), jsonValueSchema),
  format_verdict: formatVerdictSchema.nullable(),
});

/** The epochs are the input families, and after them the inputs as given under other seeds. */
function idOf({ kind, number }: Draw, families: number): CardSample["id"] {
  if (kind === "epoch") return number < families ? [0, number] : [1 + number - families, 0];
  if (kind === "timing") return [number % TIMING_SEEDS, 0];
  return [kind === "throwaway" ? THROWAWAY_SEED : FIRST_FRESH_SEED + number, 0];
}

export function cardExaminer(judge: Judge, index: number, families: number): Examiner<CardSample, Offsets> {
  const remarks: Pick<CardObservation, "oracle" | "format_verdict"> = {};
  return {
    async sample(draw) {
      const id = idOf(draw, families);
      const inputSha256s = await judge.ask("sample", { case: index, sample: id }, z.array(sha256Schema));
      const name = id[1] === 0 ? "the inputs as given" : `input family ${id[1]}`;
      return { id, name, judged: draw.kind !== "throwaway", inputSha256s, oracleSha256: null };
    },
    lookAhead() {
      const samples = Array.from({ length: families + 1 }, (_, number) => idOf({ kind: "epoch", number }, families));
      // The judge takes one task at a time, so this has ended before anything is timed. The next task meets any fault.
      judge.ask("look_ahead", { case: index, samples }, z.null()).catch(() => {});
    },
    courier: (role, worker, buffers) => cardCourier({ judge, case: index, role, worker }, buffers),
    async compare(inHand) {
      const offsets = inHand.outputs.candidate[0]?.[0];
      if (remarks.oracle === undefined && offsets !== undefined && inHand.samples[0]?.id.join() === "0,0") {
        const { oracle, format_verdict } = await judge.ask("remark", { case: index, offsets }, remarkSchema);
        Object.assign(remarks, { oracle }, format_verdict && { format_verdict });
      }
      return compare(judge, index, inHand);
    },
    remarks: () => ({ case: index, mismatches: [], ...remarks }),
  };
}

async function compare(judge: Judge, index: number, inHand: InHand<CardSample, Offsets>): Promise<Comparison> {
  const { samples, outputs } = inHand;
  // Sample by sample, so that the judge needs only one at a time.
  const looks = samples.flatMap(({ id }, set) =>
    ROLES.flatMap((role) => outputs[role].map((sets, look) => ({ role, look, sample: id, offsets: sets[set] ?? [] }))),
  );
  const judged = samples.every((each) => each.judged);
  const given = { case: index, judged, looks: looks.map(({ role, sample, offsets }) => [role, { sample, offsets }]) };
  const found = await judge.ask("compare", given, z.array(lookSchema));
  const of = (role: ArmRole, look?: number) =>
    found.filter((_, at) => looks[at]?.role === role && (look === undefined || looks[at]?.look === look));
  const digestsOf = (role: ArmRole) =>
    outputs[role].map((_, look) => {
      const digest = combine(of(role, look).map(({ sha256 }) => sha256));
      return { bits_sha256: digest, values_sha256: digest };
    });
  const [control, candidate] = ROLES.map((role) => worstOf(of(role).flatMap(({ figures }) => figures ?? [])));
  return {
    max_ulp: null,
    digests: { control: digestsOf("control"), candidate: digestsOf("candidate") },
    ...(candidate && { accuracy: { ...(control && { control }), candidate } }),
  };
}

function worstOf(all: readonly FamilyAccuracy[]): FamilyAccuracy | undefined {
  const badness = (figures: FamilyAccuracy): number => {
    const { used, exact } = judgeAccuracy({ truth: null, random: false, switches: {}, families: [figures] });
    return exact ? -1 : used;
  };
  return all.find((each) => judgeFamily(each) !== undefined) ?? all.toSorted((a, b) => badness(b) - badness(a))[0];
}
