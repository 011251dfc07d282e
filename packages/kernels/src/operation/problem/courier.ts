/** Moves tensors between the judge and one arm, through memory that only the two share. */
import { jsonValueSchema } from "@lanegate/core";
import type { ArmRole } from "@lanegate/schema";
import { z } from "zod";
import type { Buffers } from "../../arms/buffers.js";
import type { Step } from "../../protocol/messages.js";
import { SETUP_TIMEOUT_MS, type WorkerProcess } from "../../protocol/worker-process.js";
import type { Courier, Sample } from "../../workload/examiner.js";
import { inWholePages } from "../../workload/tensors.js";
import type { Judge } from "./judge.js";

export interface CardSample extends Sample {
  /** The number of its seed, and of its family. */
  readonly id: [seed: number, family: number];
  readonly judged: boolean;
}

/** For each set of buffers, where its outputs lie in the shared memory. */
export type Offsets = number[][];

/** An arm's two looks in a trial are compared together, once the clock has stopped for both arms. */
const LOOKS = 2;

const sharedBytes = new WeakMap<WorkerProcess, number>();

interface Slot {
  readonly constant: boolean;
  readonly range: Record<"buffer" | "offset" | "bytes" | "shared", number>;
}

interface Route {
  readonly judge: Judge;
  readonly case: number;
  readonly role: ArmRole;
  readonly worker: WorkerProcess;
}

export async function cardCourier(route: Route, buffers: Buffers): Promise<Courier<CardSample, Offsets>> {
  let end = 0;
  const layOut = (role: "input" | "output") =>
    buffers.ranges(role).map((set) =>
      set.map(({ constant, data }): Slot => {
        const shared = end;
        end += inWholePages(data.bytes);
        return { constant, range: { ...data, shared } };
      }),
    );
  const inputs = layOut("input");
  const looks = Array.from({ length: LOOKS }, () => layOut("output"));
  await share(route, end);
  let turn = 0;
  // A constant is written once, so that what an arm made of it stays good.
  const written = new Set<Slot>();
  return {
    folds: true,
    async writing(samples, only = [...samples.keys()]) {
      const isDue = (slot: Slot): boolean => !(slot.constant && written.has(slot));
      const sets = only.map((set) => ({
        sample: samples[set]?.id ?? null,
        offsets: (inputs[set] ?? []).map((slot) => (isDue(slot) ? slot.range.shared : -1)),
      }));
      await route.judge.ask("put", { case: route.case, arm: route.role, sets }, z.null());
      const due = only.flatMap((set) => inputs[set] ?? []).filter(isDue);
      for (const slot of due) written.add(slot);
      return [due.map(({ range }): Step => ({ do: "write", ...range })), []];
    },
    reading(kept) {
      const look = looks[turn % LOOKS] ?? [];
      if (kept) turn++;
      return [look.flat().map(({ range }): Step => ({ do: "read", ...range })), () => look.map(offsetsOf)];
    },
  };
}

function offsetsOf(slots: readonly Slot[]): number[] {
  return slots.map(({ range }) => range.shared);
}

/** On the card if the driver lets both processes at it, and else in the host's memory. */
async function share({ judge, role, worker }: Route, bytes: number): Promise<void> {
  if ((sharedBytes.get(worker) ?? 0) >= bytes) return;
  const join = async (address: z.infer<typeof jsonValueSchema>): Promise<boolean> =>
    (await worker.ask([{ do: "query", question: { join: address } }], [], SETUP_TIMEOUT_MS)).results[0].answer === true;
  await join(null);
  for (const onCard of [true, false]) {
    if (await join(await judge.ask("share", { arm: role, count: bytes, on_card: onCard }, jsonValueSchema))) break;
  }
  sharedBytes.set(worker, bytes);
}
