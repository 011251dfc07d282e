import { counted } from "@lanegate/core";
import type { KernelMismatch } from "@lanegate/schema";

const NAMED_CAUSES = 3;
/** Fewer wrong values than this fit many faults by chance. */
const TELLING_VALUES = 8;

export interface MismatchWords {
  /** `epoch 0, token 0, column 1` */
  readonly place: string;
  /** The place, both results and the count. */
  readonly finding: string;
  /** The most telling first. */
  readonly causes: string[];
  readonly inputs: string[];
}

export function describeMismatch(mismatch: KernelMismatch): MismatchWords {
  const { diagnosis, differing_values, unwritten_values } = mismatch;
  const trial = `${mismatch.phase === "timing" ? "timed block" : "epoch"} ${mismatch.trial}`;
  const value = diagnosis
    ? `token ${diagnosis.token}, column ${diagnosis.column}`
    : `${mismatch.tensor}[${mismatch.index.join(", ")}]`;
  const place = `${trial}, ${value}`;
  const source = { oracle: "the oracle", control: "the control", repeat: "its first call" }[mismatch.against];
  const counts = `${counted(differing_values, "wrong value")} in that call, ${counted(mismatch.differing_values_in_all, "wrong value")} in all`;
  const terms = diagnosis?.terms.map(({ row, weight_bits, value_bits }) =>
    row < 0 ? "skipped" : `${weight_bits} x ${value_bits}`,
  );
  const shared = diagnosis?.shared_bits ? `; shared ${diagnosis.shared_bits}` : "";
  // An arm must repeat its own bits under either setting.
  const orByClass = mismatch.against === "control" ? ", or set `nan: class`" : " in every call";
  return {
    place,
    finding: `${place}: ${source} gives ${mismatch.expected_bits}, the ${mismatch.arm} ${mismatch.actual_bits} (${counts})`,
    causes: [
      ...(unwritten_values * 2 > differing_values
        ? [`${counted(unwritten_values, "value")} never written: the poison is still there`]
        : []),
      ...(mismatch.nan_bits_only ? [`only the bits of NaNs differ: write the same NaN${orByClass}`] : []),
      ...describeSuspects(mismatch),
      ...(diagnosis?.confined_to ? [`confined to ${diagnosis.confined_to}`] : []),
    ],
    inputs: terms ? [`its inputs, as weight x value by slot: ${terms.join(", ")}${shared}`] : [],
  };
}

/** What a gate's reason has room for: the finding and one cause. */
export function briefly({ finding, causes }: MismatchWords): string {
  return [finding, ...causes.slice(0, 1)].join("; ");
}

/** What `briefly` leaves out, as a warning that can be read by itself. */
export function remainderOf({ place, causes, inputs }: MismatchWords): string[] {
  const rest = [...causes.slice(1), ...inputs];
  return rest.length > 0 ? [`the wrong value in ${place}: ${rest.join("; ")}`] : [];
}

function describeSuspects({ diagnosis, differing_values }: KernelMismatch): string[] {
  const suspects = diagnosis?.consistent_with ?? [];
  if (differing_values < TELLING_VALUES && suspects.length > NAMED_CAUSES) {
    const named = suspects.slice(0, NAMED_CAUSES).map(({ description }) => description);
    return [`too few wrong values to tell the cause: ${suspects.length} faults fit, such as ${named.join("; ")}`];
  }
  return suspects.map(
    ({ description, advice, extent }) =>
      `consistent${extent === "part" ? " in part" : ""} with ${description}: ${advice}`,
  );
}
