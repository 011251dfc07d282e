import { sum } from "@lanegate/core/stats";
import type { GatherOperation, KernelPlan, KernelSection } from "@lanegate/schema";
import { KernelError } from "../errors.js";
import { bytesOf, updatesInPlace } from "../workload/tensors.js";
import type { Workload } from "../workload/workload.js";
import { pacedSizes } from "./pace.js";

export type Profile = "lab" | "quick";

const LAB = { blocks: 31, wins: 28, calls: 47, warmupCycles: 20, savingMs: 0.08 };
const CYCLES: Record<Profile, number> = { lab: 64, quick: 8 };
const TURN_MS: Record<Profile, number> = { lab: 25, quick: 5 };
const TIMEOUT_MS = { lab: 60_000, quick: 20_000, torch: 300_000 };
/** Well past the cache, taking a few sets in turn costs what distinct inputs for every call would. */
const INPUTS = { caches: 4, leastBytes: 128 * 1024 * 1024, inPlaceBytes: 512 * 1024 * 1024 };
const USUAL_SAVING_PERCENT = 2;

interface Facts extends Pick<KernelPlan, "gather" | "control" | "candidate" | "cards"> {
  readonly workload: Workload;
  /** Of every case. */
  readonly workloads: readonly Workload[];
  readonly profile: Profile;
}

/** The section's thresholds and sizes, with the lab's numbers as defaults. */
export function settingsOf(section: KernelSection, facts: Facts): Pick<KernelPlan, "exactness" | "timing" | "workers"> {
  const { workload, profile, gather, cards } = facts;
  const { blocks = LAB.blocks, calls = LAB.calls, cycles = CYCLES[profile], mode } = section.timing ?? {};
  const graphs = cards.every(({ control, candidate }) => control.device.graphs && candidate.device.graphs);
  if (mode === "graph" && !graphs)
    refuse("this device or kind of arm has no graph replay; use the launch mode `eager`");
  if (section.reference === "oracle" && !workload.hasOracle)
    refuse("only the gather and a problem have an oracle to be the reference");
  const cacheBytes = Math.max(...cards.map(({ control }) => control.device.cache_bytes ?? INPUTS.leastBytes));
  const budgetBytes = Math.max(INPUTS.leastBytes, INPUTS.caches * cacheBytes);
  const setsThatFit = Math.floor(budgetBytes / sum(workload.tensors.map(bytesOf)));
  const usesTorch = facts.control.backend === "torch" || facts.candidate.backend === "torch";
  const inPlace = updatesInPlace(workload.tensors);
  const fits = inPlace ? Math.floor(INPUTS.inPlaceBytes / sum(workload.tensors.map(bytesOf))) : setsThatFit;
  const paced =
    workload.pace &&
    pacedSizes({ ...workload.pace, turnMs: TURN_MS[profile], setsThatFit: fits, inPlace }, section.timing);
  const replays = graphs && facts.workloads.every(({ pace }) => pace?.graphs ?? true);
  return {
    exactness: {
      reference: section.reference ?? (workload.hasOracle ? "oracle" : "control"),
      nan: section.nan ?? "bits",
      ulp_tolerance: workload.ulpTolerance || null,
    },
    timing: {
      blocks,
      cycles,
      calls,
      input_sets: Math.max(1, Math.min(calls, setsThatFit)),
      warmup_cycles: section.timing?.warmup_cycles ?? LAB.warmupCycles,
      ...paced,
      mode: mode ?? (replays ? "graph" : "eager"),
      min_wins: section.min_wins ?? Math.ceil((blocks * LAB.wins) / LAB.blocks),
      min_saving:
        section.min_saving ??
        (isLaguna(gather) && calls === LAB.calls
          ? { unit: "ms", value: LAB.savingMs }
          : { unit: "percent", value: USUAL_SAVING_PERCENT }),
    },
    workers: {
      launcher: section.launcher ?? [],
      timeout_ms: section.timeout ?? TIMEOUT_MS[usesTorch ? "torch" : profile],
      memory_limit_bytes: section.memory_limit ?? null,
    },
  };
}

function isLaguna(gather: GatherOperation | null): boolean {
  return gather?.tokens === 8 && gather.topk === 10 && gather.hidden === 3072;
}

function refuse(message: string): never {
  throw new KernelError("input", "invalid_workload", message);
}
