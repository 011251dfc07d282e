import { basename } from "node:path";
import { argument, checkArguments, messageOf, splitWords } from "@lanegate/core";
import type { ServerSpec } from "@lanegate/schema";
import { serverRoot } from "../client/url.js";
import { EndpointError } from "../errors.js";

const ADDRESS = /^(?:\w+:\/\/\S+|\S*:\d+(?:\/\S*)?|\d+)$/;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
const OPERATOR = /^(?:[|&;<]+|\d?>.*)$/;
const VARIABLE = /\$(?:\{(\w+)\}|([A-Za-z_]\w*))/g;
const TAKES_PORT_FLAG = /^(?:llama-server|vllm|sglang)\b/;

/** A server from one line: its URL, or the command that starts it, as one would type it in a shell. */
export function parseServer(line: string): ServerSpec {
  checkArguments("parseServer", { line: [argument.text, line] });
  if (ADDRESS.test(line.trim())) return { url: serverRoot(line) };
  const words = shellWords(line);
  const start = words.findIndex((word) => !ASSIGNMENT.test(word));
  if (start < 0) throw new EndpointError("bad_server", "a server needs a URL, or a command that starts it");
  const env = Object.fromEntries(words.slice(0, start).map((word) => ASSIGNMENT.exec(word)?.slice(1) ?? []));
  return withAddress(words.slice(start), env);
}

/** A variable becomes `{env:NAME}`, so that its value is never stored. */
function shellWords(line: string): string[] {
  const words = wordsOf(line);
  const operator = words.find((word) => OPERATOR.test(word));
  if (operator !== undefined) {
    throw new EndpointError("bad_server", `\`${operator}\` needs a shell; write the server's command as sh -c '...'`);
  }
  // A script's variables are its shell's to fill.
  const isScript = (word: string, at: number): boolean => /^-\w*c$/.test(words[at - 1] ?? "") && word.includes(" ");
  return words.map((word, at) => (isScript(word, at) ? word : word.replace(VARIABLE, "{env:$1$2}")));
}

function wordsOf(line: string): string[] {
  try {
    return splitWords(line);
  } catch (cause) {
    throw new EndpointError("bad_server", messageOf(cause), { cause });
  }
}

/** Finds where the command will answer, and gives a free port to the engines whose way of taking one is known. */
function withAddress(command: string[], env: Record<string, string>): ServerSpec {
  const spec = { command, ...(Object.keys(env).length > 0 && { env }) };
  const written = [...command, ...Object.values(env)].join(" ");
  const host = /--host[ =](?!0\.0\.0\.0|::)([\w.-]+)/.exec(written)?.[1];
  if (written.includes("{port}")) return host === undefined ? spec : { ...spec, url: `http://${host}:{port}` };
  const port =
    /(?:-p|--publish)[ =](?:[\d.]+:)?(\d+):\d+/.exec(written) ?? /.*--port[ =](\d+|\{env:\w+\})/s.exec(written);
  if (port !== null) return { ...spec, url: `http://${host ?? "127.0.0.1"}:${port[1]}` };
  if (env.OLLAMA_HOST !== undefined) return { ...spec, url: env.OLLAMA_HOST };
  const names = command.map((word) => basename(word));
  if (names.includes("ollama")) return { command, env: { ...env, OLLAMA_HOST: "127.0.0.1:{port}" } };
  if (
    names.some((name) => TAKES_PORT_FLAG.test(name) && !name.includes(" ")) &&
    !/^(?:docker|podman)$/.test(names[0] ?? "")
  ) {
    return withAddress([...command, "--port", "{port}"], env);
  }
  throw new EndpointError(
    "bad_server",
    `cannot tell where \`${command[0]}\` will answer; write {port} where its port goes`,
  );
}
