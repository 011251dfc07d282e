import { checkValue, faultText } from "@lanegate/core";
import { pciAddressOf } from "@lanegate/host";
import { z } from "zod";
import type { DiscoveredCard } from "../card-names.js";
import type { CardSight, Observer } from "./observer.js";
import { attempt, exitFault, type Probe } from "./probe.js";

/** For the JSON of ROCm 6 and 7. It has never met a card. */
export const amdSmi: Observer = {
  name: "amd-smi",
  // The journal's kinds of card are fixed by its format.
  kind: "other",
  otherPaths: ["/opt/rocm/bin/amd-smi"],

  version: async (probe) => /Tool: (\d[\w.+-]*)/.exec((await probe("version")).stdout)?.[1] ?? null,

  async discover(probe) {
    const cards = await list(probe);
    const [memory] = await attempt(() => ask(probe, memorySchema, "metric", "--mem-usage"));
    return cards.map((card) => ({ ...card, memory_bytes: memory?.get(card.index)?.mem_usage?.total_vram ?? null }));
  },

  async look(probe) {
    const cards = await list(probe);
    const [lists, listFailure] = await attempt(() => ask(probe, processesSchema, "process"));
    const [memory, memoryFailure] = await attempt(() => ask(probe, memorySchema, "metric", "--mem-usage"));
    return cards.map((card): CardSight => {
      const processes = lists?.get(card.index)?.process_list ?? null;
      const unlisted = { code: "tool_error", message: "`amd-smi process` gives no list for this card" } as const;
      return {
        ...card,
        memory_used_bytes: memory?.get(card.index)?.mem_usage?.used_vram ?? null,
        utilization_percent: null,
        observer_pid: null,
        processes,
        failure: listFailure ?? (processes === null ? unlisted : memoryFailure),
      };
    });
  },
};

/** amd-smi puts `N/A`, or an error's text, in the place of any value or group that it could not read. */
const orNull = <Schema extends z.ZodType>(schema: Schema) => schema.nullable().catch(null);

// Its megabyte has 2 ** 20 bytes.
const UNITS = { B: 1, KB: 2 ** 10, MB: 2 ** 20, GB: 2 ** 30 };
const bytes = orNull(
  z
    .object({ value: z.number().nonnegative(), unit: z.enum(["B", "KB", "MB", "GB"]) })
    .transform(({ value, unit }) => Math.round(value * UNITS[unit])),
);
const text = orNull(z.string().refine((value) => value !== "N/A" && value !== ""));
const row = z.object({ gpu: z.int().nonnegative() });

const listSchema = row.extend({ bdf: text, uuid: text });
const staticSchema = row.extend({
  asic: orNull(z.object({ market_name: text })),
  driver: orNull(z.object({ version: text })),
});
const memorySchema = row.extend({ mem_usage: orNull(z.object({ total_vram: bytes, used_vram: bytes })) });

const processSchema = z.union([
  z.literal("No running processes detected").transform(() => []),
  z
    .object({ pid: z.int().nonnegative(), name: text, memory_usage: orNull(z.object({ vram_mem: bytes })) })
    .transform(({ pid, name, memory_usage }) => [{ pid, name, memory_bytes: memory_usage?.vram_mem ?? null }]),
]);
// An idle card has one entry that says so. A list with an entry that is not understood counts as no list.
const processesSchema = row.extend({
  process_list: orNull(
    z.array(z.object({ process_info: processSchema })).transform((all) => all.flatMap((each) => each.process_info)),
  ),
});

async function list(probe: Probe): Promise<DiscoveredCard[]> {
  const listed = await ask(probe, listSchema, "list");
  const [facts] = await attempt(() => ask(probe, staticSchema, "static", "--asic", "--driver"));
  return [...listed.values()].map(({ gpu: index, bdf, uuid }) => ({
    id: pciAddressOf(bdf) ?? uuid ?? String(index),
    kind: "other",
    name: facts?.get(index)?.asic?.market_name ?? "AMD GPU",
    pci_address: pciAddressOf(bdf),
    uuid,
    index,
    memory_bytes: null,
    driver_version: facts?.get(index)?.driver?.version ?? null,
  }));
}

/** A command's rows, by card. From ROCm 7 some commands put them under `gpu_data`. */
async function ask<Row extends { gpu: number }>(
  probe: Probe,
  schema: z.ZodType<Row>,
  ...command: string[]
): Promise<Map<number, Row>> {
  const answer = await probe(...command, "--json");
  if (answer.code !== 0) throw exitFault(answer);
  let printed: unknown;
  try {
    // A notice, such as that of a user outside the `render` group, comes first.
    printed = JSON.parse(answer.stdout.slice(Math.max(0, answer.stdout.search(/^(?:\[\s*[{\]]|\{)/m))));
  } catch {
    throw answer.fault("unknown_shape", "printed no JSON");
  }
  const rows = z.object({ gpu_data: z.unknown() }).safeParse(printed).data?.gpu_data ?? printed;
  const checked = checkValue(z.array(schema), [rows].flat());
  if (checked.faults === undefined) return new Map(checked.value.map((each) => [each.gpu, each]));
  throw answer.fault("unknown_shape", `printed something unknown: ${checked.faults.slice(0, 1).map(faultText)}`);
}
