import { checkArguments } from "@lanegate/core";
import type { HostFacts } from "@lanegate/schema";
import { z } from "zod";
import { LocalMaxxingError } from "../errors.js";
import type { Hardware } from "../payload/schema.js";

export interface Card {
  /** As the driver gives it. */
  readonly name: string;
  readonly memoryBytes: number;
}

const GIB = 1024 ** 3;
// A driver that is older than a card gives only its PCI device id.
const INTEL_DEVICES: Record<string, string> = { e223: "Arc Pro B70", e211: "Arc Pro B60", e20b: "Arc B580" };

/** A driver's name for a card, less the marks and the suffix that the service's list leaves out. */
export function listedName(name: string): string {
  const words = name
    .replace(/\((?:R|TM)\)|[®™]/gi, " ")
    .replace(/\s+/g, " ")
    .trim();
  const known = INTEL_DEVICES[/^Intel Graphics \[0x([0-9a-f]{4})\]$/.exec(words)?.[1] ?? ""];
  return known === undefined ? words.replace(/(?<=\d| LP) Graphics$/, "") : `Intel ${known}`;
}

/** The `hardware` of a submission. With no card, the host's processor did the work. */
export function describeHardware(cards: readonly Card[], host: HostFacts | null): Hardware {
  checkArguments("describeHardware", {
    cards: [z.array(z.object({ name: z.string(), memoryBytes: z.number().positive() })), cards],
    host: [z.object({ cpu: z.string(), memory_bytes: z.number().nonnegative() }).nullable(), host],
  });
  const hostFields = host && { cpu: host.cpu, ramGb: Math.max(1, Math.round(host.memory_bytes / GIB)), os: host.os };
  const kinds = new Map<string, { gpuName: string; vramGb: number; count: number }>();
  for (const { name, memoryBytes } of cards) {
    const [gpuName, vramGb] = [listedName(name), Math.round(memoryBytes / GIB)];
    const key = `${gpuName} ${vramGb}`;
    kinds.set(key, { gpuName, vramGb, count: (kinds.get(key)?.count ?? 0) + 1 });
  }
  const [first, second] = kinds.values();
  if (first === undefined) {
    if (hostFields === null) throw new LocalMaxxingError("bad_payload", "the server's hardware is not known");
    return { hwClass: "CPU_ONLY", ...hostFields };
  }
  if (second !== undefined) return { hwClass: "DISCRETE_GPU", gpus: [...kinds.values()], ...hostFields };
  return {
    hwClass: "DISCRETE_GPU",
    gpuName: first.gpuName,
    gpuCount: first.count,
    vramGb: first.vramGb,
    ...hostFields,
  };
}
