import { type Capacity, findCapacity, formatTuneFigure, serverRoot } from "@lanegate/endpoint";
import type { Probe } from "@lanegate/search";
import type { Action } from "../../action.js";
import { colors } from "../../terminal/colors.js";
import { verdictLine, warningLine } from "../../terminal/gates.js";
import { table } from "../../terminal/text.js";
import { badFlag, durationOf, serverOf } from "../search/flags.js";
import { type LoadFlags, loadSettingsOf } from "./load-flags.js";

interface Flags extends LoadFlags {
  readonly url?: string;
  readonly maxLatency?: string;
  readonly maxFirstToken?: string;
  readonly maxUsers?: number;
  readonly out?: string;
}

const FINDINGS = { pass: colors.green("holds"), fail: colors.red("too many"), unknown: colors.yellow("unknown") };
const COLUMNS = ["latency", "first-token", "decode", "throughput"] as const;

export const capacity: Action<Flags> = async ({ options, signal, onProgress, note }) => {
  const command = options.command ?? (options.url && serverRoot(options.url));
  if (command === undefined) throw badFlag("--url or --command", "one of them must name the server");
  if (!options.maxLatency && !options.maxFirstToken)
    throw badFlag("--max-latency or --max-first-token", "give a limit, such as 4s");
  const result = await findCapacity({
    server: serverOf({ ...options, command }),
    settings: {
      ...loadSettingsOf(options),
      max_latency_ms: durationOf("--max-latency", options.maxLatency),
      max_first_token_ms: durationOf("--max-first-token", options.maxFirstToken),
      max_users: options.maxUsers,
    },
    outDir: options.out,
    signal,
    onProgress,
    onProbe: (probe) => note(table([rowOf(probe)])),
  });
  const text = `${verdictLine(result.verdict, result.headline)}\n\n${capacityText(result)}`;
  return { verdict: result.verdict, json: result, text };
};

function capacityText(result: Capacity): string {
  const head = ["users", "", "p95 latency", "p95 first token", "decode, each", "total throughput"].map(colors.dim);
  const rows = result.probes.toSorted((a, b) => a.value - b.value).map(rowOf);
  return [table([head, ...rows], [0, 2, 3, 4, 5]), ...result.warnings.map(warningLine)].join("\n");
}

function rowOf({ value, verdict, figures }: Probe): string[] {
  return [String(value), FINDINGS[verdict], ...COLUMNS.map((name) => formatTuneFigure(name, figures[name]))];
}
