import { LanegateError } from "@lanegate/core";
import { describeHardware, type Hardware } from "@lanegate/localmaxxing";
import { discoverCards, findCard, selectCards } from "@lanegate/preflight";
import type { CampaignCard } from "@lanegate/schema";
import type { Source } from "./source.js";

export interface HardwareOptions {
  /** The cards that served the model, or `cpu`. By default the campaign's, or else all of this machine's. */
  readonly devices?: readonly string[] | undefined;
  /** These three take the place of what discovery finds. */
  readonly gpuName?: string | undefined;
  readonly gpuCount?: number | undefined;
  readonly vramGb?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

interface FoundHardware {
  readonly hardware: Hardware;
  readonly backend: string | undefined;
  readonly warnings: string[];
}

const FLAGS = "describe the server's cards with --gpu-name, --vram-gb and --gpu-count";
const BACKENDS: Partial<Record<CampaignCard["kind"], string>> = { nvidia: "cuda", intel: "xpu" };

export async function findHardware(
  { host, cards: used, provenance }: Source,
  options: HardwareOptions,
): Promise<FoundHardware> {
  const { devices, gpuName, gpuCount, vramGb, signal } = options;
  const isDeclared = gpuName !== undefined && vramGb !== undefined;
  if (host === null && !isDeclared) throw unknownHardware("the server ran on another machine");
  const named = devices ?? (used?.every(({ kind }) => kind === "cpu") ? ["cpu"] : undefined);
  const needsDiscovery = host !== null && !named?.every((name) => name === "cpu");
  const { cards: listed, failures } = needsDiscovery ? await discoverCards({ signal }) : { cards: [], failures: [] };
  const chosen =
    named === undefined && used !== undefined ? used.filter(({ kind }) => kind !== "cpu") : selectCards(listed, named);
  if (!isDeclared && chosen.length === 0 && failures[0] !== undefined) throw unknownHardware(failures[0].message);

  const declared = { id: "declared", kind: "other", name: "", pci_address: null, uuid: null } as const;
  const overrides = [gpuName, gpuCount, vramGb].some((value) => value !== undefined);
  const count = gpuCount ?? (overrides ? Math.max(1, chosen.length) : chosen.length);
  const cards = Array.from({ length: count }, (_none, at) => {
    const card = chosen[at] ?? chosen[0] ?? declared;
    const memoryBytes = vramGb === undefined ? findCard(card, listed)?.memory_bytes : vramGb * 1024 ** 3;
    const name = gpuName ?? (card.kind === "other" ? "" : card.name);
    if (!memoryBytes || name === "") {
      throw unknownHardware(card === declared ? "no card was found" : `this machine does not list the card ${card.id}`);
    }
    return { name, memoryBytes };
  });
  const hardware = describeHardware(cards, host);
  const isGuess = devices === undefined && !overrides;
  const warnings = [
    /\[0x\w+\]/.test(hardware.gpuName ?? "") && "the driver does not know this card's name; give it with --gpu-name",
    isGuess &&
      cards.length === 0 &&
      !provenance.randomWeights &&
      `no card was found, so the run is CPU-only; if not, ${FLAGS}`,
    isGuess && cards.length > 0 && used === undefined && "every card of this machine is listed; --devices narrows that",
  ];
  return {
    hardware,
    backend: cards.length === 0 ? "cpu" : BACKENDS[chosen[0]?.kind ?? "other"],
    warnings: warnings.filter((warning) => warning !== false),
  };
}

function unknownHardware(why: string): LanegateError {
  return new LanegateError("input", "unknown_hardware", `${why}; ${FLAGS}`);
}
