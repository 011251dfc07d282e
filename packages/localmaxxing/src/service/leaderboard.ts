import { argument, checkArguments } from "@lanegate/core";
import type { RateFormula } from "@lanegate/schema";
import { z } from "zod";
import { listedName } from "../assemble/hardware.js";
import { provenanceIn } from "../assemble/provenance.js";
import type { Payload } from "../payload/schema.js";
import { type ServiceOptions, serviceOptionsArgument, serviceUrl } from "./http.js";
import { listRuns, type StoredRun } from "./runs.js";

/** The runs that compete with each other. A payload will do. */
export interface Category extends Pick<Payload, "hfId" | "quantization" | "batchSize"> {
  readonly hardware: Partial<
    Pick<Payload["hardware"], "hwClass" | "gpuName" | "gpuCount" | "gpus" | "cpu" | "chipFamily" | "chipVariant">
  >;
  readonly engineFlags?: { readonly concurrency?: number | undefined } | undefined;
}

export interface StandingRecord {
  readonly id: string;
  readonly tokensPerSecond: number;
  /** Known only if Lanegate built that run. The service enforces none. */
  readonly formula: RateFormula | null;
}

export interface Standing {
  readonly record: StandingRecord | null;
  /** The quantizations of runs that match in all else. One may be this one, spelled another way. */
  readonly otherQuantizations: string[];
  /** False if part of the leaderboard could not be read. */
  readonly complete: boolean;
}

export function folded(text: string | null | undefined): string {
  return (text ?? "").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

/** The service lists one card under several names: with and without its maker, and with its memory. */
function cardKey(name: string): string {
  return folded(listedName(name).replace(/\b(?:nvidia|geforce|intel|amd|radeon)\b|\s\d+\s?GB$/gi, ""));
}

interface Slot {
  readonly gpuName?: string | null | undefined;
  readonly name?: string | undefined;
  readonly count?: number | null | undefined;
}

/** Equal for equal hardware, whether its cards are given as a name and a count or as a list. */
function hardwareKey(hardware: StoredRun["hardware"] | Category["hardware"], slots: readonly Slot[] = []): string {
  if (hardware?.hwClass === "CPU_ONLY") return `cpu ${folded(hardware.cpu)}`;
  if (hardware?.hwClass === "UNIFIED") return `chip ${folded(hardware.chipFamily)} ${folded(hardware.chipVariant)}`;
  const listed = new Map<string, number>();
  for (const { gpuName, name, count } of slots) {
    const card = cardKey(gpuName ?? name ?? "");
    listed.set(card, (listed.get(card) ?? 0) + (count ?? 1));
  }
  if (hardware?.gpuName && listed.size <= 1) return `${hardware.gpuCount ?? 1} ${cardKey(hardware.gpuName)}`;
  return [...listed]
    .map(([card, count]) => `${count} ${card}`)
    .sort()
    .join();
}

function concurrencyOf({ batchSize, engineFlags }: StoredRun | Category): number {
  return Math.max(batchSize ?? 1, engineFlags?.concurrency ?? 1);
}

/** The fastest run of the same model, quantization, card, card count and concurrency. It needs no key. */
export async function readStanding(
  apiUrl: string,
  category: Category,
  options: ServiceOptions = {},
): Promise<Standing> {
  checkArguments("readStanding", {
    apiUrl: [argument.text, apiUrl],
    category: [z.object({ hfId: argument.text, quantization: argument.text, hardware: argument.object }), category],
    options: [serviceOptionsArgument, options],
  });
  const { rivals, ...rest } = await readRivals(apiUrl, category, options);
  return { record: rivals[0] ?? null, ...rest };
}

export interface Rivals extends Omit<Standing, "record"> {
  /** Every run of the category, fastest first as listed. */
  readonly rivals: StandingRecord[];
}

export async function readRivals(apiUrl: string, category: Category, options: ServiceOptions): Promise<Rivals> {
  const { signal, onProgress, timeoutMs } = options;
  // The service's filters match substrings and know no card count, so everything is checked again here.
  const { runs, complete } = await listRuns(
    { url: serviceUrl(apiUrl), signal, onProgress, timeoutMs },
    "/api/leaderboard",
    { hfId: category.hfId },
  );
  const alike = runs.filter(
    (run) =>
      run.model?.hfId?.toLowerCase() === category.hfId.toLowerCase() &&
      hardwareKey(run.hardware, run.hardware?.gpuSlots ?? []) ===
        hardwareKey(category.hardware, category.hardware.gpus) &&
      concurrencyOf(run) === concurrencyOf(category),
  );
  const isSame = (run: StoredRun): boolean => folded(run.engine?.quantization) === folded(category.quantization);
  return {
    rivals: alike
      .filter(isSame)
      .map(({ id, tokSOut, notes }) => ({
        id,
        tokensPerSecond: tokSOut ?? 0,
        formula: provenanceIn(notes)?.formula ?? null,
      }))
      .sort((a, b) => b.tokensPerSecond - a.tokensPerSecond),
    otherQuantizations: [...new Set(alike.flatMap((run) => (isSame(run) ? [] : (run.engine?.quantization ?? []))))],
    complete,
  };
}
