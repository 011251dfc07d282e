import { grouped } from "@lanegate/core";
import { commandLineOf } from "@lanegate/endpoint";
import { resolveUserPath } from "@lanegate/host";
import { sizeKv } from "@lanegate/kv-traffic";
import type { Probe } from "@lanegate/search";
import type { Action } from "../../action.js";
import { colors } from "../../terminal/colors.js";
import { verdictLine } from "../../terminal/gates.js";
import { plain, shownPath, table } from "../../terminal/text.js";
import { folderFor, type ServerFlags, serverOf } from "../search/flags.js";
import { settingsOf } from "./run.js";

interface Flags extends ServerFlags {
  readonly out?: string;
  readonly min?: number;
  readonly max?: number;
  readonly tolerance?: number;
}

const FINDINGS = { pass: colors.green("restores"), fail: colors.red("too small"), unknown: colors.yellow("unknown") };

export const size: Action<Flags> = async ({ options, signal, onProgress, note }) => {
  const { command, stop, readyTimeout, model, apiKeyEnv, out, min, max, tolerance, json: _json, ...traffic } = options;
  const server = serverOf({ command, stop, readyTimeout, model, apiKeyEnv });
  const settings = settingsOf(traffic);
  const outDir = resolveUserPath(out ?? folderFor("kv-size", { server, settings }));
  const onProbe = (probe: Probe): void => note(table([rowOf(probe)]));
  const result = await sizeKv(server, settings, { outDir, min, max, tolerance, signal, onProgress, onProbe });

  const line = result.server && commandLineOf(result.server);
  const head = ["size", "", "first token, cold", "after the pressure"].map(colors.dim);
  const text = [
    verdictLine(result.verdict, result.headline),
    table([head, ...result.probes.toSorted((a, b) => a.value - b.value).map(rowOf)], [0, 2, 3]),
    ...(line === null ? [] : [`Use, for this traffic:\n  ${plain(line)}`]),
    `Evidence: ${shownPath(outDir)}`,
  ].join("\n\n");
  return { verdict: result.verdict, json: { ...result, command: line, out_dir: outDir }, text };
};

function rowOf({ value, verdict, figures }: Probe): string[] {
  const ms = (time: number | null | undefined): string => (time == null ? "-" : `${grouped(time)} ms`);
  return [grouped(value), FINDINGS[verdict], ms(figures.cold_ms), ms(figures.after_pressure_ms)];
}
