import { existsSync, statSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { argument, checkArguments, parseJsonDocument, type SourceDocument } from "@lanegate/core";
import { expandHome, readDocument, readText, writeFileDurably } from "@lanegate/host";
import { LocalMaxxingError } from "../errors.js";
import { engineFlagsSchema, isRecord, type Payload } from "./schema.js";

const QUEUE_NAMES = new Map([
  ["tensorParallelSize", "tensorParallel"],
  ["pipelineParallelSize", "pipelineParallel"],
  ["maxNumSeqs", "maxRunningSeqs"],
  ["gpuMemoryUtilization", "gpuMemUtil"],
  ["draftModel", "specModel"],
  ["apiKvCacheDtype", "kvCacheDtype"],
  ["apiAttentionBackend", "attentionBackend"],
]);

/** Files that people keep beside a submission, each known by keys that no submission has. */
const LOOK_ALIKES: [keys: string[], what: string][] = [
  [["valid", "parsed"], "the service's reply to a dry run, not a submission; that is under its key `parsed`"],
  [["id", "status"], "the service's reply or a receipt for a run that is already stored, not a submission"],
  [["error"], "an error reply of the service, not a submission"],
  [["total", "limit"], "a page of the service's runs, not a submission"],
  [["canonicalPrompts"], "the service's list of prompts, not a submission"],
  [["schema_version"], "Lanegate's evidence, not a submission; `lanegate record build` makes one"],
];

function whatElse(value: unknown): string | undefined {
  // A submission with a stray key is still checked as one.
  if (!isRecord(value) || ("hfId" in value && "engineName" in value)) return undefined;
  return LOOK_ALIKES.find(([keys]) => keys.every((key) => key in value))?.[1];
}

/** A submission's file: the body itself, or a queue `[{label, payload}]` with one entry. Or the folder that holds one. */
export async function readPayload(target: string): Promise<SourceDocument> {
  checkArguments("readPayload", { target: [argument.path, target] });
  const fileOrFolder = expandHome(target);
  const isFolder = existsSync(fileOrFolder) && statSync(fileOrFolder).isDirectory();
  const path = isFolder ? join(fileOrFolder, "submission.json") : fileOrFolder;
  if (isFolder && !existsSync(path))
    throw new LocalMaxxingError(
      "bad_payload",
      `${fileOrFolder} has no submission.json; \`lanegate record build\` writes it`,
    );
  const text = await readText(path);
  if (/\.ya?ml$/i.test(path) && !/^\s*[[{]/.test(text))
    throw new LocalMaxxingError(
      "bad_payload",
      `${path} is not a submission; give the file that \`lanegate record build\` wrote`,
    );
  if (/^\s*</.test(text)) throw new LocalMaxxingError("bad_payload", `${path} is a web page, not a submission`);
  const document = parseJsonDocument(text, { name: path, lenient: true });
  const other = whatElse(document.value);
  if (other !== undefined) throw new LocalMaxxingError("bad_payload", `${path} is ${other}`);
  return fromQueue(document) ?? document;
}

/** Writes a submission. An earlier one that differs may hold the user's edits, so it is kept as `PATH.N`, which is returned. */
export async function writePayload(target: string, payload: Payload): Promise<string | null> {
  checkArguments("writePayload", { target: [argument.path, target], payload: [argument.object, payload] });
  const path = expandHome(target);
  const text = `${JSON.stringify(payload, null, 2)}\n`;
  const kept = existsSync(path) && (await readText(path)) !== text ? await keepEarlier(path) : null;
  await writeFileDurably(path, text);
  return kept;
}

async function keepEarlier(path: string): Promise<string> {
  if (!(await holdsSubmission(path)))
    throw new LocalMaxxingError("file_exists", `${path} exists and is not a submission; choose another file`);
  let number = 1;
  while (existsSync(`${path}.${number}`)) number++;
  await copyFile(path, `${path}.${number}`);
  return `${path}.${number}`;
}

async function holdsSubmission(path: string): Promise<boolean> {
  const value = await readDocument(path).then(
    (document) => document.value,
    () => null,
  );
  return isRecord(value) && "tokSOut" in value && whatElse(value) === undefined;
}

function fromQueue(document: SourceDocument): SourceDocument | null {
  const entries: unknown[] = Array.isArray(document.value) ? document.value : [];
  const [entry] = entries;
  if (!isRecord(entry) || !isRecord(entry.payload)) return null;
  if (entries.length > 1)
    throw new LocalMaxxingError(
      "bad_payload",
      `${document.name} is a queue of ${entries.length} runs; give one at a time`,
    );
  const { engineFlags } = entry.payload;
  return {
    name: document.name,
    value: { ...entry.payload, ...(isRecord(engineFlags) && { engineFlags: wireFlags(engineFlags) }) },
    lineOf: (inner) => document.lineOf([0, "payload", ...inner]),
  };
}

/** A queue keeps audit data among its flags, local paths included, and has its own names for some of the rest. */
function wireFlags(flags: Record<string, unknown>): Record<string, unknown> {
  const known = Object.entries(flags).filter(([name]) => Object.hasOwn(engineFlagsSchema.shape, name));
  const renamed = [...QUEUE_NAMES].flatMap(([name, wire]) => (name in flags ? [[wire, flags[name]]] : []));
  return Object.fromEntries([...known, ...renamed]);
}
