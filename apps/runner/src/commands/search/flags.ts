import { canonicalJson, counted, LanegateError, splitWords } from "@lanegate/core";
import { parseServer } from "@lanegate/endpoint";
import { sha256 } from "@lanegate/host";
import { parseDurationMs, type ServerSpec } from "@lanegate/schema";
import { labelOf, type SearchOptions, type Setting } from "@lanegate/search";
import type { Outcome } from "../../action.js";
import { plain, table } from "../../terminal/text.js";

export interface SearchFlags {
  readonly budget?: string;
  readonly out?: string;
  readonly part?: SearchOptions["part"];
  readonly planOnly?: boolean;
}

export interface ServerFlags {
  readonly command?: string;
  readonly stop?: string;
  readonly readyTimeout?: string;
  readonly model?: string;
  readonly apiKeyEnv?: string;
}

export function badFlag(flag: string, message: string): LanegateError {
  return new LanegateError("input", "bad_flag", `${flag}: ${message}`);
}

// A timer that is set for longer fires at once.
const MAX_DURATION_MS = 500 * 3_600_000;

export function durationOf(flag: string, text?: string): number | undefined {
  const ms = text === undefined ? undefined : parseDurationMs(text);
  if (ms === undefined || (ms !== null && ms > 0 && ms <= MAX_DURATION_MS)) return ms;
  throw badFlag(flag, "expected a duration above 0 with its unit, such as 500ms, 90s or 30min");
}

export function searchOptionsOf({ budget, out, part }: SearchFlags): Pick<SearchOptions, "budgetMs" | "dir" | "part"> {
  return { budgetMs: durationOf("--budget", budget), dir: out, part };
}

/** `NAME=VALUE` flags. A name may be given once. */
export function assignmentsOf(flag: string, texts: readonly string[] = []): [name: string, value: string][] {
  const pairs = texts.map((text): [string, string] => {
    const [, name, value = ""] = /^\s*([A-Za-z_][\w-]*)\s*=(.*)$/s.exec(text) ?? [];
    if (name === undefined) throw badFlag(flag, "expected NAME=VALUE");
    return [name, value];
  });
  const twice = pairs.find(([name], at) => pairs.findIndex(([other]) => other === name) < at);
  if (twice !== undefined) throw badFlag(flag, `\`${twice[0]}\` is given twice`);
  return pairs;
}

export function serverOf({ command = "", stop, readyTimeout, model, apiKeyEnv }: ServerFlags): ServerSpec {
  const server = parseServer(command);
  return {
    ...server,
    stop: stop === undefined || server.command === undefined ? undefined : splitWords(stop),
    ready_timeout: durationOf("--ready-timeout", readyTimeout),
    model,
    api_key_env: apiKeyEnv,
  };
}

/** The same search gets the same folder, so that repeating a command resumes it. */
export function folderFor(prefix: string, search: object): string {
  return `${prefix}-${sha256(canonicalJson(search)).slice(0, 8)}`;
}

export function planOf(settings: readonly Setting[]): Outcome {
  const text = `${counted(settings.length, "setting")}:\n${table(settings.map((each) => [plain(labelOf(each))]))}`;
  return { json: { settings }, text };
}
