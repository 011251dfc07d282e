import { shellWord } from "@lanegate/core";
import {
  type EndpointTune,
  type EndpointTuneSettings,
  planEndpointTune,
  tuneEndpoint,
  tuneTable,
} from "@lanegate/endpoint";
import { renderReport, tuneReport, writeReport } from "@lanegate/report";
import { sizeBytesSchema } from "@lanegate/schema";
import type { Axes, Setting } from "@lanegate/search";
import type { Action } from "../../action.js";
import { colors } from "../../terminal/colors.js";
import { verdictLine, warningLine } from "../../terminal/gates.js";
import { plain, shownPath, table } from "../../terminal/text.js";
import {
  assignmentsOf,
  badFlag,
  durationOf,
  planOf,
  type SearchFlags,
  searchOptionsOf,
  serverOf,
} from "../search/flags.js";
import { type LoadFlags, loadSettingsOf } from "./load-flags.js";

interface Flags extends SearchFlags, LoadFlags, Pick<EndpointTuneSettings, "users" | "goal" | "quality" | "suite"> {
  readonly axis: string[];
  readonly baseline?: string[];
  readonly qualityTokens?: number;
  readonly qualityDepth?: number;
  readonly maxLatency?: string;
  readonly maxDrift?: number;
  readonly maxMemory?: string;
  readonly maxCardMemory?: string;
  readonly tryAll?: boolean;
}

export const tune: Action<Flags> = async ({ options, signal, onProgress, note }) => {
  const request = {
    server: serverOf(options),
    axes: axesOf(options),
    baseline: baselineOf(options),
    settings: settingsOf(options),
  };
  const { dir: outDir, ...search } = searchOptionsOf(options);
  if (options.planOnly) return planOf(planEndpointTune(request).grid);

  const onSetting = (line: string): void => note(`  ${plain(line)}`);
  const result = await tuneEndpoint({
    ...request,
    ...search,
    outDir,
    tryAll: options.tryAll,
    signal,
    onProgress,
    onSetting,
  });
  const report = options.part ? null : (await writeReport(renderReport(tuneReport(result)), result.out_dir)).html;
  const text = [
    verdictLine(result.verdict, result.headline),
    tuneText(result),
    report && `Report: ${shownPath(report)}`,
  ];
  return { verdict: result.verdict, json: { ...result, report }, text: text.filter(Boolean).join("\n\n") };
};

/** The rows, then the command to use and how to prove it. */
export function tuneText(result: EndpointTune): string {
  const { head, rows, reasons } = tuneTable(result);
  const figures = head.slice(2).map((_title, at) => at + 2);
  const file = result.campaign && shellWord(shownPath(result.campaign));
  return [
    rows.length > 0 && table([head.map(colors.dim), ...rows.map((row) => row.map((cell) => plain(cell)))], figures),
    reasons.map(([setting, why]) => `  ${colors.bold(plain(setting))}: ${plain(why)}`).join("\n"),
    result.warnings.map(warningLine).join("\n"),
    result.command && `Use:\n  ${plain(result.command)}`,
    file &&
      `To prove the leader:\n  ${["prepare", "freeze", "run"].map((step) => `lanegate ${step} ${file}`).join(" && ")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** A number only if it reads back the same, so that `0.50` and `007` reach the server as they were typed. */
function valueFrom(text: string): Setting[string] {
  const value = text.trim().replaceAll("\\,", ",");
  return /^-?\d/.test(value) && String(Number(value)) === value ? Number(value) : value;
}

function axesOf({ axis }: Flags): Axes {
  const valuesOf = (name: string, text: string): Setting[string][] => {
    if (text.trim() === "") throw badFlag("--axis", `\`${name}\` has no values`);
    return text.split(/(?<!\\),/).map(valueFrom);
  };
  return Object.fromEntries(assignmentsOf("--axis", axis).map(([name, text]) => [name, valuesOf(name, text)]));
}

function baselineOf({ baseline }: Flags): Setting | undefined {
  const texts = baseline?.flatMap((text) => text.split(/(?:(?<!\\),\s*|\s+)(?=[A-Za-z_][\w-]*=)/));
  return texts && Object.fromEntries(assignmentsOf("--baseline", texts).map(([name, text]) => [name, valueFrom(text)]));
}

function settingsOf(flags: Flags): EndpointTuneSettings {
  const { users, goal, quality, suite } = flags;
  return {
    ...loadSettingsOf(flags),
    ...{ users, goal, quality, suite },
    quality_tokens: flags.qualityTokens,
    quality_depth: flags.qualityDepth,
    max_latency_ms: durationOf("--max-latency", flags.maxLatency),
    max_drift: flags.maxDrift,
    max_memory_bytes: bytesOf("--max-memory", flags.maxMemory),
    max_card_memory_bytes: bytesOf("--max-card-memory", flags.maxCardMemory),
  };
}

function bytesOf(flag: string, text?: string): number | undefined {
  const bytes = text === undefined ? undefined : sizeBytesSchema.safeParse(text).data;
  if (text === undefined || bytes) return bytes;
  throw badFlag(flag, "expected a size with its unit, such as 512MiB or 24GB");
}
