import { LanegateError } from "@lanegate/core";
import { createClient } from "@lanegate/endpoint";
import { resolveUserPath } from "@lanegate/host";
import { judgeKv, type KvSettings, planKv, runKv } from "@lanegate/kv-traffic";
import { parseDurationMs } from "@lanegate/schema";
import type { Action } from "../../action.js";
import { timeoutMsOf } from "../../durations.js";
import { plain } from "../../terminal/text.js";
import { adviceText, judgementText, planText } from "./text.js";

interface Options {
  url: string;
  out?: string;
  planOnly?: boolean;
  model?: string;
  apiKeyEnv?: string;
  metricsUrl?: string[];
  optional?: string[];
  quietFor?: string;
  timeout?: string;
}

export const run: Action<Options> = async ({ options, signal, onProgress, note }) => {
  const { url, out = defaultFolder(), planOnly, model, apiKeyEnv, json: _json, ...flags } = options;
  const client = createClient(url, { apiKeyEnv });
  const settings = settingsOf(flags);
  if (planOnly) {
    const preview = await planKv(client, settings, { model, signal, onProgress });
    return { json: preview, text: [planText(preview), ...adviceText(preview.advice)].join("\n\n") };
  }

  const outDir = resolveUserPath(out);
  const observed = await runKv(client, settings, {
    model,
    outDir,
    signal,
    onProgress,
    beforeTraffic: (preview) => note(`${planText(preview)}\n`),
  });
  const judgement = judgeKv(observed);
  return {
    verdict: judgement.verdict,
    json: { ...judgement, ...observed, out_dir: outDir },
    text: `${judgementText(judgement, observed)}\n\nEvidence: ${plain(out)}`,
  };
};

function defaultFolder(): string {
  return `kv-${new Date().toISOString().slice(0, 19).replace("T", "-").replaceAll(":", "")}`;
}

/** Each remaining flag is the setting of the same name. The library checks their values. */
export function settingsOf({ metricsUrl, optional, quietFor, timeout, ...rest }: Partial<Options>): KvSettings {
  const quietMs = quietFor === undefined ? undefined : parseDurationMs(quietFor === "0" ? "0s" : quietFor);
  if (quietMs === null)
    throw new LanegateError("input", "bad_flag", "--quiet-for takes a duration with its unit, such as 5s");
  const flags = {
    ...rest,
    metricsUrls: metricsUrl,
    optionalGates: optional,
    quietMs,
    requestTimeoutMs: timeoutMsOf(timeout),
  };
  const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(flags).map(([name, value]) => [snakeCase(name), value]));
}
