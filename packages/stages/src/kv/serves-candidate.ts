import { commandWords } from "@lanegate/core";
import type { ServerSpec } from "@lanegate/schema";

interface Server {
  readonly server: ServerSpec;
  /** SHA-256 by path. */
  readonly files: Record<string, string>;
}

/** Whether a server has what sets the endpoint's candidate apart from its control: a file, or else a setting. */
export function servesCandidate(own: Server, { control, candidate }: { control: Server; candidate: Server }): boolean {
  const [ownFiles, oldFiles] = [Object.values(own.files), Object.values(control.files)];
  const files = Object.values(candidate.files);
  const newFiles = files.filter((sha256) => !oldFiles.includes(sha256));
  if (newFiles.length > 0) return newFiles.some((sha256) => ownFiles.includes(sha256));
  if (!files.every((sha256) => ownFiles.includes(sha256))) return false;

  const [before, after, settings] = [settingsOf(control.server), settingsOf(candidate.server), settingsOf(own.server)];
  const added = [...after].filter((setting) => !before.has(setting));
  const removed = [...before].filter((setting) => !after.has(setting));
  if (added.length > 0) return added.some((setting) => settings.has(setting));
  return removed.some((setting) => !settings.has(setting));
}

/** Each word with the flag before it, so that the 2 of `--threads 2` is not that of `--parallel 2`. */
function settingsOf({ command = [], env = {} }: ServerSpec): Set<string> {
  const words = commandWords(command);
  const withFlag = (word: string, at: number): string =>
    !word.startsWith("-") && words[at - 1]?.startsWith("-") ? `${words[at - 1]} ${word}` : word;
  const settings = [...words.map(withFlag), ...Object.entries(env).map((variable) => variable.join("="))];
  // Two arms may differ in their ports alone.
  return new Set(settings.filter((setting) => !setting.startsWith("--port")));
}
