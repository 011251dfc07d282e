import { unescape as percentDecoded } from "node:querystring";
import {
  RANDOM_WEIGHTS_MARK,
  type RateFormula,
  rateFormulaSchema,
  sha256Schema,
  showsRandomWeights,
} from "@lanegate/schema";
import { LocalMaxxingError } from "../errors.js";
import type { Payload } from "../payload/schema.js";

/** Where a result came from. It travels as the last line of the notes, so it stays with a copied or edited file. */
export interface Provenance {
  readonly source: "campaign" | "bench";
  readonly formula: RateFormula;
  /** The run's identity: a second submission with this digest counts as already submitted. */
  readonly evidenceSha256: string;
  /** The record that a campaign set out to beat. Where the campaign gave no id, its listed rate stands for one. */
  readonly baseline?: { readonly id: string; readonly formula: RateFormula } | undefined;
  readonly randomWeights?: boolean;
}

export function provenanceLine({ source, formula, evidenceSha256, baseline, randomWeights }: Provenance): string {
  if (!sha256Schema.safeParse(evidenceSha256).success) {
    throw new LocalMaxxingError("bad_payload", "provenance.evidenceSha256 must be 64 lower-case hex digits");
  }
  const words = [
    `lanegate: source=${source} formula=${formula} evidence=sha256:${evidenceSha256}`,
    baseline && `baseline=${encodeURIComponent(baseline.id)}:${baseline.formula}`,
    randomWeights && RANDOM_WEIGHTS_MARK,
  ];
  return words.filter(Boolean).join(" ");
}

const LINE =
  /lanegate: source=(campaign|bench) formula=(\S+) evidence=sha256:([0-9a-f]{64})(?: baseline=([^\s:]+):(\S+))?/g;

/** The last such line counts, since a user's own words may quote the notes of an earlier run. */
export function provenanceIn(notes: string | null | undefined): Provenance | null {
  const [, source, written, evidenceSha256, id, baselineFormula] = [...(notes ?? "").matchAll(LINE)].at(-1) ?? [];
  const [formula, declared] = [written, baselineFormula].map((text) => rateFormulaSchema.safeParse(text).data);
  if (formula === undefined || evidenceSha256 === undefined) return null;
  const baseline =
    id === undefined || declared === undefined ? undefined : { id: percentDecoded(id), formula: declared };
  return { source: source === "campaign" ? source : "bench", formula, evidenceSha256, baseline };
}

export function isRandomWeightRun({ hfId, notes = "", engineFlags }: Payload): boolean {
  return notes.includes(RANDOM_WEIGHTS_MARK) || showsRandomWeights(`${hfId} ${engineFlags?.commandSnippet}`);
}
