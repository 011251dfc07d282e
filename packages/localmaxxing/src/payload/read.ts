import type { SourceDocument } from "@lanegate/schema";
import { readDocument } from "@lanegate/schema/host";
import { LocalMaxxingError } from "../errors.js";
import { engineFlagsSchema, isRecord } from "./schema.js";

const QUEUE_NAMES = new Map([
  ["tensorParallelSize", "tensorParallel"],
  ["pipelineParallelSize", "pipelineParallel"],
  ["maxNumSeqs", "maxRunningSeqs"],
  ["gpuMemoryUtilization", "gpuMemUtil"],
  ["draftModel", "specModel"],
  ["apiKvCacheDtype", "kvCacheDtype"],
  ["apiAttentionBackend", "attentionBackend"],
]);

/** A submission's file: the body itself, or a queue `[{label, payload}]` with one entry. */
export async function readPayload(path: string): Promise<SourceDocument> {
  const document = await readDocument(path);
  const entries: unknown[] = Array.isArray(document.value) ? document.value : [];
  const [entry] = entries;
  if (!isRecord(entry) || !isRecord(entry.payload)) return document;
  if (entries.length > 1)
    throw new LocalMaxxingError("bad_payload", `${path} is a queue of ${entries.length} runs; give one at a time`);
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
