import { once } from "node:events";
import { appendFileSync, copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Gate, verdictOf } from "@lanegate/core";
import { sha256File, spawnGuarded } from "@lanegate/host";
import type { CampaignCard } from "@lanegate/schema";
import { z } from "zod";
import type { Harness, IdleCheck, ObserveContext, Stage } from "../index.js";

/** What the fakes do. It is read from `behaviour.json` beside the campaign at each use, and is bound by nothing. */
export interface Behaviour {
  readonly cards?: "idle" | "busy" | "unseen";
  /** The cards turn busy once the candidate has been loaded. */
  readonly busyLater?: boolean;
  readonly candidateMs?: number;
  readonly spills?: number;
  /** Where a run starts a child, writes its pid to `child.pid`, and waits to be aborted. */
  readonly hang?: "idle" | "control" | "candidate";
  /** Where a run throws. */
  readonly fault?: "control" | "candidate";
  /** Rewrites `candidate.txt` during the idle window. */
  readonly editInWindow?: boolean;
  readonly loadInRehearsal?: boolean;
}

const behaviourIn = (baseDir: string): Behaviour => JSON.parse(readFileSync(join(baseDir, "behaviour.json"), "utf8"));

const gate = (id: string, holds: boolean | null, observed: number | string, mandatory = true): Gate => ({
  id,
  verdict: verdictOf(holds),
  mandatory,
  observed,
  threshold: null,
  reason: `${id}: ${observed}`,
});

const cardOf = (index: string): CampaignCard => ({
  id: `0000:0${index}:00.0`,
  kind: "intel",
  name: "Intel Arc Pro B70",
  pci_address: `0000:0${index}:00.0`,
  uuid: null,
});

async function hang({ baseDir, signal }: Pick<ObserveContext, "baseDir" | "signal">): Promise<void> {
  const child = await spawnGuarded(["sleep", "600"], { stdio: "ignore" });
  writeFileSync(join(baseDir, "child.pid"), String(child.pid));
  if (!signal.aborted) await once(signal, "abort");
  await child.stop();
}

const kernel: Stage<{ least_saving_ms: number }, { control_ms: number; candidate_ms: number }> = {
  name: "kernel",
  judgeVersion: 1,
  smokes: true,
  planSchema: z.object({ least_saving_ms: z.number() }),
  observationsSchema: z.object({ control_ms: z.number(), candidate_ms: z.number() }),

  async plan({ campaign, baseDir, builtDir }) {
    copyFileSync(join(baseDir, "candidate.txt"), join(builtDir, "candidate.bin"));
    const candidate = { name: "candidate.txt", sha256: await sha256File(join(builtDir, "candidate.bin")) };
    return { plan: { least_saving_ms: 1 }, candidate, cards: (campaign.devices ?? ["1"]).map(cardOf) };
  },
  identify: async (_plan, { baseDir }) => ({ "candidate source": await sha256File(join(baseDir, "candidate.txt")) }),

  async observe(_plan, context) {
    const behaviour = behaviourIn(context.baseDir);
    const reach = async (point: "control" | "candidate"): Promise<void> => {
      if (context.mode !== "run") return;
      if (behaviour.fault === point) throw new Error("the worker's pipe broke");
      if (behaviour.hang === point) await hang(context);
    };
    await context.performing("control primitive", "timing");
    writeFileSync(join(context.evidenceDir, "worker.log"), "control ready\n");
    await reach("control");
    if (context.mode === "rehearsal" && !behaviour.loadInRehearsal) return { control_ms: 10, candidate_ms: 10 };

    await context.beforeCandidate();
    appendFileSync(join(context.baseDir, "loads.log"), `${context.mode}\n`);
    await context.performing("candidate primitive");
    await context.keep("first half", { control_ms: 10 });
    await reach("candidate");
    await context.requireIdle();
    // What a worker that was stopped half-way might look like.
    return { control_ms: 10, candidate_ms: context.signal.aborted ? 99 : (behaviour.candidateMs ?? 5) };
  },

  judge({ least_saving_ms }, { control_ms, candidate_ms }, { mode }) {
    const saving = control_ms - candidate_ms;
    const faster = saving >= least_saving_ms;
    return {
      gates: [gate("exact", true, 0), gate("saving", faster, saving, mode === "run")],
      headline: `saves ${saving} ms`,
      figures: { saving_ms: saving },
      ...(mode === "run" ? { conclusion: faster ? "faster" : "slower" } : { run_estimate_ms: 3000 }),
    };
  },
};

const counters: Stage<{ least_saving_ms: number }, { spills: number }> = {
  name: "counters",
  judgeVersion: 1,
  planSchema: z.object({ least_saving_ms: z.number() }),
  observationsSchema: z.object({ spills: z.number() }),
  plan: async (context) => ({ plan: context.planOf(kernel), candidate: null }),
  identify: async () => ({}),
  async observe(_plan, { baseDir, mode, performing }) {
    await performing("profiler");
    return { spills: mode === "run" ? (behaviourIn(baseDir).spills ?? 0) : 0 };
  },
  judge(_plan, { spills }, { resultOf }) {
    const { control_ms, candidate_ms } = resultOf(kernel).observations;
    const figures = { banked_ms: control_ms - candidate_ms };
    return { gates: [gate("exact", spills === 0, spills)], headline: `${spills} spills`, figures };
  },
};

const idleCheck: IdleCheck<null, { cards: string; window_ms: number }> = {
  name: "preflight",
  judgeVersion: 1,
  planSchema: z.null(),
  observationsSchema: z.object({ cards: z.string(), window_ms: z.number() }),
  plan: async (_context, cards) => ({ plan: null, cards, windowMs: 65_000 }),
  identify: async () => ({ observer: "fake" }),
  async observe(_plan, { windowMs }, context) {
    const { cards = "idle", busyLater, hang: where, editInWindow } = behaviourIn(context.baseDir);
    if (windowMs > 0 && where === "idle") await hang(context);
    if (windowMs > 0 && editInWindow) writeFileSync(join(context.baseDir, "candidate.txt"), "edited");
    return { cards: busyLater && existsSync(join(context.baseDir, "loads.log")) ? "busy" : cards, window_ms: windowMs };
  },
  judge: (_plan, { cards, window_ms }) => ({
    gates: [gate("idle", cards === "unseen" ? null : cards === "idle", cards)],
    headline: `the cards are ${cards}`,
    figures: { window_ms },
  }),
};

/** Stages that cost nothing, for testing the life of a campaign. Each load of the candidate adds to `loads.log`. */
export const fakeHarness: Harness = { stages: [kernel, counters], idleCheck, version: "0.0.0-test" };
