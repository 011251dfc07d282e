import { canonicalJson, counted, LanegateError, shellWord, splitWords } from "@lanegate/core";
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
  readonly url?: string;
  readonly env?: string[];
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

/** A command that names no port, and no URL, is given `--port`. */
export function serverOf({ command, url, env, stop, readyTimeout, model, apiKeyEnv }: ServerFlags): ServerSpec {
  const words = command === undefined ? undefined : splitWords(command);
  if (words?.length === 0) throw badFlag("--command", "it is empty");
  const needsPort = url === undefined && ![command, ...(env ?? [])].some((text) => text?.includes("{port}"));
  return {
    url,
    command: words && needsPort ? [...words, "--port", "{port}"] : words,
    env: env && Object.fromEntries(assignmentsOf("--env", env)),
    stop: stop === undefined ? undefined : splitWords(stop),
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

/** A server as a line for a shell. A port that Lanegate picked is left to the server's default. */
export function commandLineOf({ command = [], env = {} }: ServerSpec): string {
  const words = command.filter(
    (word, at) =>
      !(word === "--port" && command[at + 1] === "{port}") && !(word === "{port}" && command[at - 1] === "--port"),
  );
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellText(value)}`);
  return [...variables, ...words.map(shellText)].join(" ");
}

/** Lanegate's own placeholders become the shell's. */
function shellText(word: string): string {
  const pieces = word.split(/(\{port\}|\{env:\w+\}|^~\/)/).filter(Boolean);
  const written = (piece: string): string =>
    piece === "~/"
      ? piece
      : piece === "{port}"
        ? "8080"
        : /^\{env:\w+\}$/.test(piece)
          ? `"$${piece.slice(5, -1)}"`
          : shellWord(piece);
  return pieces.map(written).join("") || "''";
}
