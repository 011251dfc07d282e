import { checkArguments, replaceSecrets } from "@lanegate/core";
import type { ServerSpec } from "@lanegate/schema";
import { storedServerSchema } from "@lanegate/schema";

function blanked(words: readonly string[]): string[] {
  return replaceSecrets(words, ({ value }) => (value.includes("{env:") ? value : "[redacted]"));
}

/** A server's declaration as it may be stored and shown. */
export function publicServer(server: ServerSpec): ServerSpec {
  checkArguments("publicServer", { server: [storedServerSchema, server] });
  const { command, stop, env } = server;
  const variables = Object.entries(env ?? {}).map(([name, value]) => [
    name,
    blanked([`${name}=${value}`])
      .join("")
      .slice(name.length + 1),
  ]);
  return {
    ...server,
    command: command && blanked(command),
    stop: stop && blanked(stop),
    env: env && Object.fromEntries(variables),
  };
}
