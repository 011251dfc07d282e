import { hostname } from "node:os";
import type { WorkOptions } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import { keyOf, type Setting, settingsOf } from "./axes.js";
import { SearchError } from "./errors.js";
import { openStore, type StoreOptions } from "./store.js";
import { type SearchSpec, type Trial, type TrialRequest, type Visit, visitSchema } from "./trial.js";

export interface SearchOptions extends WorkOptions, StoreOptions {
  /** For all the measuring, that of earlier sittings included. Part of it is held back for the confirmation. */
  readonly budgetMs?: number | undefined;
  /** Only screens this share of the settings, counted from 1. A later search in the same `dir` takes them all up. */
  readonly part?: { readonly index: number; readonly of: number } | undefined;
  /** Told of each measurement as it ends. */
  readonly onVisit?: (visit: Visit) => void;
  /** Scores from different hosts are compared through the baseline's on each. */
  readonly host?: string;
  /** The clock, in milliseconds. */
  readonly now?: () => number;
}

export class OutOfTime extends Error {}

export type VisitRequest = Omit<TrialRequest, "signal"> & { readonly round: number };

/** A search under way: what it has measured, and the means to measure more. */
export interface Session {
  readonly spec: SearchSpec;
  readonly options: SearchOptions;
  readonly settings: readonly Setting[];
  readonly host: string;
  readonly visits: readonly Visit[];
  spentMs(): number;
  /** Runs the trial for each request, and keeps all the results or none. It throws `OutOfTime` when the budget ends. */
  measure(...requests: VisitRequest[]): Promise<void>;
}

/** The name of this machine, which under Slurm is that of its node. */
export function thisHost(): string {
  return process.env.SLURMD_NODENAME ?? hostname();
}

export async function openSession(spec: SearchSpec, trial: Trial, options: SearchOptions): Promise<Session> {
  const { host = thisHost(), now = () => performance.now(), budgetMs } = options;
  const settings = settingsOf(spec.axes);
  const part = partOf(options);
  const identity = { ...options.identity, axes: spec.axes, best: spec.best, baseline: spec.baseline };
  const store = await openStore(visitSchema, { dir: options.dir, identity });
  // Where nothing ran, the cause was outside the settings, and the user has probably mended it since.
  if (part === null && !store.entries.some(hasScores)) await store.clear();
  const spentMs = (): number => sum(store.entries.map((visit) => (visit.part === part ? visit.elapsed_ms : 0)));

  async function visit({ round, ...request }: VisitRequest, leftMs: number): Promise<Visit> {
    if (leftMs <= 0) throw new OutOfTime();
    const deadline = new AbortController();
    const timer = budgetMs === undefined ? undefined : setTimeout(() => deadline.abort(new OutOfTime()), leftMs);
    const signal = AbortSignal.any([deadline.signal, ...(options.signal ? [options.signal] : [])]);
    const startedAt = now();
    try {
      signal.throwIfAborted();
      const measured = await trial({ ...request, signal });
      const { setting, phase } = request;
      return { ...measured, setting, phase, round, host, part, elapsed_ms: now() - startedAt };
    } finally {
      clearTimeout(timer);
      // A trial that was stopped may look like one that failed.
      signal.throwIfAborted();
    }
  }

  async function measure(...requests: VisitRequest[]): Promise<void> {
    const made: Visit[] = [];
    for (const request of requests) {
      made.push(await visit(request, (budgetMs ?? Infinity) - spentMs() - sum(made.map((each) => each.elapsed_ms))));
    }
    for (const each of made) {
      await store.add(each);
      options.onVisit?.(each);
    }
  }
  return { spec, options, settings, host, visits: store.entries, spentMs, measure };
}

function partOf({ part, dir }: SearchOptions): string | null {
  if (part === undefined) return null;
  const name = `${part.index}/${part.of}`;
  if (dir === undefined) throw new SearchError("bad_search", "the parts of a search need a folder to share");
  if (Number.isInteger(part.index) && Number.isInteger(part.of) && part.index >= 1 && part.index <= part.of)
    return name;
  throw new SearchError("bad_search", `there is no part ${name}; parts are counted from 1`);
}

export function hasScores({ scores }: Visit): boolean {
  return scores.length > 0;
}

export function visitsOf(visits: readonly Visit[], setting: Setting): Visit[] {
  const key = keyOf(setting);
  return visits.filter((visit) => keyOf(visit.setting) === key);
}
