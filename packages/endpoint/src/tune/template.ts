import { argument, checkArguments, checkValue, didYouMean, faultText, shellWord, splitWords } from "@lanegate/core";
import { type ServerSpec, serverSchema } from "@lanegate/schema";
import type { Setting } from "@lanegate/search";
import { EndpointError } from "../errors.js";

// `${HOME}` in a shell's script is not one.
const PLACEHOLDER = /(?<!\$)\{([A-Za-z_][\w-]*)\}/g;

/**
 * The server with each `{name}` replaced by the setting's value. A value is one word, but where the placeholder stands
 * alone an empty one leaves no word, and one that starts with `-` may hold several, such as `-fa on`.
 */
export function fillServer(template: ServerSpec, setting: Setting): ServerSpec {
  checkArguments("fillServer", { template: [argument.map, template], setting: [argument.map, setting] });
  const fill = (text: string): string =>
    text.replace(PLACEHOLDER, (whole, name: string) => (Object.hasOwn(setting, name) ? String(setting[name]) : whole));
  const fillWord = (word: string): string[] => {
    const filled = fill(word);
    const standsAlone = Object.keys(setting).some((name) => word === `{${name}}`);
    return standsAlone && /^(-|$)/.test(filled) ? splitWords(filled) : [filled];
  };
  const { command, stop, env, url } = template;
  return {
    ...template,
    ...(url && { url: fill(url) }),
    ...(command && { command: command.flatMap(fillWord) }),
    ...(stop && { stop: stop.flatMap(fillWord) }),
    ...(env && { env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value)])) }),
  };
}

/** Refuses a server whose placeholders are not exactly those of `settings`, or that a campaign could not hold. */
export function checkTemplate(template: ServerSpec, settings: readonly Setting[]): void {
  checkArguments("checkTemplate", {
    template: [argument.map, template],
    settings: [argument.listOf(argument.map), settings],
  });
  const refuse = (message: string): never => {
    throw new EndpointError("bad_server", message);
  };
  const { command, env = {}, stop = [] } = template;
  if (command === undefined) refuse("each setting needs a fresh start, so give the server's command, not a URL");
  const names = Object.keys(settings[0] ?? {});
  if (names.includes("port")) refuse("{port} is the port that Lanegate picks; give the axis another name");
  const text = [...(command ?? []), ...Object.values(env), ...stop].join("\n");
  const written = [...text.matchAll(PLACEHOLDER)].map(([, name = ""]) => name).filter((name) => name !== "port");
  for (const name of written)
    if (!names.includes(name)) refuse(`nothing gives {${name}} its values${didYouMean(name, names)}`);
  for (const name of names)
    if (!written.includes(name)) refuse(`the command has no {${name}}; put it where the value goes`);
  for (const setting of settings) {
    const [fault] =
      checkValue(serverSchema, { ...fillServer(template, setting), ready_timeout: undefined }).faults ?? [];
    if (fault !== undefined) refuse(`the server's ${faultText(fault)}`);
  }
}

/** A server as a line for a shell. A port that Lanegate picked is left to the server's default. */
export function commandLineOf(server: ServerSpec): string {
  checkArguments("commandLineOf", { server: [argument.map, server] });
  const { command = [], env = {} } = server;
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
