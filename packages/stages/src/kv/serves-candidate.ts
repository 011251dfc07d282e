import { type Campaign, commandWords, type ServerSpec } from "@lanegate/schema";

/** Whether the KV stage starts a server with all that sets the endpoint's candidate apart from its control. */
export function servesCandidate({ endpoint, kv }: Campaign): boolean {
  if (endpoint === undefined || kv?.server.command === undefined) return false;
  const [control, candidate, own] = [
    settingsOf(endpoint.control),
    settingsOf(endpoint.candidate),
    settingsOf(kv.server),
  ];
  const added = [...candidate].filter((setting) => !control.has(setting));
  const removed = [...control].filter((setting) => !candidate.has(setting));
  if (added.length > 0) return added.every((setting) => own.has(setting));
  return removed.length > 0 && !removed.some((setting) => own.has(setting));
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
