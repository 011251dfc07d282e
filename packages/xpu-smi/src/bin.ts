#!/usr/bin/env node
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { parseArgs } from "node:util";
import { type Warning, XpuSmiError } from "./errors.js";
import { parse } from "./parse.js";
import type { ParseOptions } from "./reader.js";
import { MAX_INPUT_LENGTH } from "./recognise.js";
import { streamDump } from "./stream.js";

const HELP = `Usage: xpu-smi-json [options] [FILE]

Turns output of xpu-smi, from FILE or from standard input, into JSON.

  --tool-version V  the version of xpu-smi that printed it; settles the unit of memory in ps
  --columns A,B     the header of a dump or --query-gpu that was run with noheader
  --stream          for dump: one line of JSON for each row, as it arrives
  -h, --help        this text

A dump larger than 32 MiB is always streamed.
Exit codes: 0 read, 1 the text is an error of the tool or is not understood, 2 bad usage.`;

type Chunks = AsyncIterable<Uint8Array>;

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      "tool-version": { type: "string" },
      columns: { type: "string" },
      stream: { type: "boolean" },
      help: { type: "boolean", short: "h" },
    },
  });
  const [file = "-", ...surplus] = positionals;
  if (values.help) return print(HELP);
  if (surplus.length > 0) throw new Error("give one file at a time");
  if (!/^v?\d/i.test(values["tool-version"] ?? "1")) throw new Error("--tool-version takes a version, such as 1.3.6");
  if (positionals.length === 0 && process.stdin.isTTY) throw new Error(`nothing to read\n\n${HELP}`);

  const options = { version: values["tool-version"], columns: values.columns?.split(",").map((cell) => cell.trim()) };
  const source: Chunks = file === "-" ? process.stdin : createReadStream(file);
  await (values.stream ? printRows(source, options) : printWhole(source, options));
}

async function printWhole(source: Chunks, options: ParseOptions): Promise<void> {
  const reader = source[Symbol.asyncIterator]();
  const head: Uint8Array[] = [];
  for (let size = 0; size <= MAX_INPUT_LENGTH; ) {
    const { done, value } = await reader.next();
    if (done) return printResult(parse(Buffer.concat(head), options));
    head.push(value);
    size += value.length;
  }
  async function* everything(): Chunks {
    yield* head.splice(0);
    yield* { [Symbol.asyncIterator]: () => reader };
  }
  await printRows(everything(), options);
}

const ITEMS_AT_ONCE = 500;

/** As `JSON.stringify` would, but in pieces: a long dump's JSON is more than one string can hold. */
async function printResult(result: object): Promise<void> {
  const json = (value: unknown): string => JSON.stringify(value, null, 2).replaceAll("\n", "\n  ");
  const entries = Object.entries(result).filter(([, value]) => value !== undefined);
  await print("{");
  for (const [at, [key, value]] of entries.entries()) {
    const comma = at < entries.length - 1 ? "," : "";
    if (!Array.isArray(value) || value.length === 0) {
      await print(`  ${json(key)}: ${json(value)}${comma}`);
      continue;
    }
    await print(`  ${json(key)}: [`);
    for (let from = 0; from < value.length; from += ITEMS_AT_ONCE) {
      const items = json(value.slice(from, from + ITEMS_AT_ONCE)).slice("[\n".length, -"\n  ]".length);
      await print(from + ITEMS_AT_ONCE < value.length ? `${items},` : items);
    }
    await print(`  ]${comma}`);
  }
  await print("}");
}

async function printRows(source: Chunks, options: ParseOptions): Promise<void> {
  const onWarning = ({ line, message }: Warning): void => complain(`line ${line}: ${message}`);
  for await (const row of streamDump(source, { ...options, onWarning })) await print(JSON.stringify(row));
}

async function print(text: string): Promise<void> {
  if (!process.stdout.write(`${text}\n`)) await once(process.stdout, "drain");
}

function complain(message: string): void {
  process.stderr.write(`xpu-smi-json: ${message.replace(/[^\P{Cc}\n]/gu, "?")}\n`);
}

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

main().catch(async (error: Error) => {
  complain(error.message);
  process.exitCode = error instanceof XpuSmiError ? 1 : 2;
  if (!(error instanceof XpuSmiError)) return;
  const { code, message, errno, expectedKeys, seenKeys } = error;
  await print(JSON.stringify({ error: { code, message, errno, expectedKeys, seenKeys } }));
});
