import { argument, checkArguments, type Verdict, verdictSchema, type WorkOptions } from "@lanegate/core";
import { z } from "zod";
import { SearchError } from "./errors.js";
import { openStore, type StoreOptions } from "./store.js";

const probeSchema = z.strictObject({
  value: z.int(),
  verdict: verdictSchema,
  reason: z.string(),
  figures: z.record(z.string(), z.number().nullable()),
});
/** One try at one value. */
export type Probe = z.infer<typeof probeSchema>;

export interface ThresholdSpec {
  /** `largest` supposes that all values below one that passes also pass; `smallest`, all above. */
  readonly want: "largest" | "smallest";
  /** Whole numbers, both included. */
  readonly low: number;
  readonly high: number;
  /** It stops once a pass and a failure are within this share of each other. By default they must be neighbours. */
  readonly tolerance?: number;
}

export interface ThresholdResult {
  /** `fail` if no value passes, and `unknown` if a probe could not tell. */
  readonly verdict: Verdict;
  /** The furthest value that passed. Under a verdict of `pass` it did so twice. */
  readonly value: number | null;
  /** The nearest beyond it that failed; `null` if none did. */
  readonly failsAt: number | null;
  /** In the order that they were made. */
  readonly probes: readonly Probe[];
}

const PASSES_NEEDED = 2;

/** Finds where passing turns into failing. The answer is tried again afresh, and gives way if it then fails. */
export async function searchThreshold(
  spec: ThresholdSpec,
  probe: (value: number) => Promise<Omit<Probe, "value">>,
  options: WorkOptions & StoreOptions = {},
): Promise<ThresholdResult> {
  checkArguments("searchThreshold", {
    spec: [z.looseObject({ want: z.enum(["largest", "smallest"]) }), spec],
    probe: [argument.callback, probe],
    options: [argument.looseOptions({ dir: argument.path, identity: argument.map }), options],
  });
  const { want, low, high } = spec;
  if (!Number.isInteger(low) || !Number.isInteger(high) || low < 0 || low > high) {
    throw new SearchError("bad_search", `${low} to ${high} is not a rising range of whole numbers`);
  }
  const store = await openStore(probeSchema, { dir: options.dir, identity: { ...options.identity, want } });
  // With no pass, the cause may have been outside the search, and mended since.
  if (!store.entries.some(({ verdict }) => verdict === "pass")) await store.clear();
  for (;;) {
    const probes = store.entries.filter(({ value }) => value >= low && value <= high);
    const edge = edgeOf(spec, probes);
    const value = nextValue(spec, edge, probes);
    if (value === null) return { verdict: edge.value === null ? "fail" : "pass", ...edge, probes };
    options.signal?.throwIfAborted();
    const made = { value, ...(await probe(value)) };
    options.signal?.throwIfAborted();
    if (made.verdict === "unknown") return { verdict: "unknown", ...edge, probes: [...probes, made] };
    await store.add(made);
  }
}

type Edge = Pick<ThresholdResult, "value" | "failsAt">;

function edgeOf({ want }: ThresholdSpec, probes: readonly Probe[]): Edge {
  const easiestFirst = probes.toSorted((a, b) => (want === "largest" ? a.value - b.value : b.value - a.value));
  const failsAt = easiestFirst.find(({ verdict }) => verdict === "fail")?.value ?? null;
  const passed =
    failsAt === null
      ? easiestFirst
      : easiestFirst.slice(
          0,
          easiestFirst.findIndex(({ value }) => value === failsAt),
        );
  return { value: passed.at(-1)?.value ?? null, failsAt };
}

function nextValue(spec: ThresholdSpec, { value, failsAt }: Edge, probes: readonly Probe[]): number | null {
  const { want, low, high, tolerance = 0 } = spec;
  const easiest = want === "largest" ? low : high;
  if (value === null) return failsAt === easiest ? null : easiest;
  // A load is doubled, so that it is never far beyond one that was borne.
  if (want === "largest" && failsAt === null && value < high) return Math.min(high, Math.max(1, 2 * value));
  const beyond = failsAt ?? (want === "largest" ? high + 1 : low - 1);
  const [near, far] = [Math.min(value, beyond), Math.max(value, beyond)];
  if (far - near > Math.max(1, tolerance * value)) {
    return Math.min(far - 1, Math.max(near + 1, Math.round(Math.sqrt(Math.max(1, near) * far))));
  }
  return probes.filter((each) => each.value === value).length < PASSES_NEEDED ? value : null;
}
