import { z } from "zod";
import { LocalMaxxingError } from "../errors.js";
import { isRecord } from "../payload/schema.js";
import { ask, type Service } from "./http.js";

const maybe = <Schema extends z.ZodType>(schema: Schema) => schema.nullish().catch(undefined);
const [text, number] = [maybe(z.string()), maybe(z.number())];

/** A run as the service returns it. Only what is needed is kept: the rest includes the user's account. */
export const storedRunSchema = z.object({
  id: z.string().min(1),
  status: text,
  suspiciousReason: text,
  verifiedRun: maybe(z.boolean()),
  verificationIssues: maybe(z.array(z.string())),
  tokSOut: number,
  ttftMs: number,
  tokSPrefill: number,
  tokSTotal: number,
  peakVramGb: number,
  batchSize: number,
  notes: text,
  hfId: text,
  model: maybe(z.object({ hfId: text })),
  engine: maybe(z.object({ quantization: text })),
  engineFlags: maybe(z.object({ concurrency: number })),
  hardware: maybe(
    z.object({
      hwClass: text,
      gpuName: text,
      gpuCount: number,
      chipFamily: text,
      chipVariant: text,
      cpu: text,
      gpuSlots: maybe(z.array(z.object({ gpuName: text, count: number }))),
    }),
  ),
});
export type StoredRun = z.infer<typeof storedRunSchema>;

interface RunList {
  readonly runs: StoredRun[];
  /** False if a row could not be read, or the pages ran out before the total. */
  readonly complete: boolean;
}

const PAGE_ROWS = 100;
const MOST_PAGES = 200;
// The envelope has changed before, and that of a user's own runs is not documented.
const LIST_KEYS = ["rows", "runs", "speedTests", "benchmarks", "items", "data"];

/** Every page of a list. */
export async function listRuns(service: Service, path: string, query: Record<string, string>): Promise<RunList> {
  const runs = new Map<string, StoredRun>();
  let readable = true;
  for (let page = 0, offset = 0; page < MOST_PAGES; page++) {
    const json = await ask(
      service,
      `${path}?${new URLSearchParams({ ...query, limit: `${PAGE_ROWS}`, offset: `${offset}` })}`,
    );
    const envelope = isRecord(json) ? json : { rows: json };
    const rows = LIST_KEYS.map((key) => envelope[key]).find((value): value is unknown[] => Array.isArray(value));
    if (rows === undefined)
      throw new LocalMaxxingError("bad_reply", `${service.url}${path} answered with no list of runs`);

    const known = runs.size;
    for (const row of rows) {
      const run = storedRunSchema.safeParse(row).data;
      if (typeof run?.tokSOut === "number") runs.set(run.id, run);
      else readable = false;
    }
    offset += rows.length;
    const total = typeof envelope.total === "number" ? envelope.total : null;
    const reachedEnd = total === null ? rows.length === 0 : runs.size >= total;
    // A service that ignores `offset` would repeat its first page for ever.
    if (reachedEnd || runs.size === known) return { runs: [...runs.values()], complete: readable && reachedEnd };
  }
  return { runs: [...runs.values()], complete: false };
}
