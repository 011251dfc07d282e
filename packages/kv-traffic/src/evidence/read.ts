import { existsSync } from "node:fs";
import { open, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { argument, checkArguments, decodeText, parseWith } from "@lanegate/core";
import { expandHome, readDocument, sha256File, unreadableFile } from "@lanegate/host";
import { type KvAnalysis, type KvRun, kvAnalysisSchema, kvRunSchema } from "@lanegate/schema";
import { KvError } from "../errors.js";
import { ANALYSIS_FILE } from "./folder.js";

/**
 * Reads an analysis, or the folder that holds one. Lanegate's own is checked against the files that lie beside it.
 * Any other needs only `decision`, `stages` and `files`.
 */
export async function readKvEvidence(target: string): Promise<KvRun | KvAnalysis> {
  checkArguments("readKvEvidence", { target: [argument.path, target] });
  const fileOrFolder = expandHome(target);
  const stats = await stat(fileOrFolder).catch((cause) => {
    throw unreadableFile(fileOrFolder, cause);
  });
  const path = stats.isDirectory() ? join(fileOrFolder, ANALYSIS_FILE) : fileOrFolder;
  if (stats.isFile()) await refuseLog(path);
  const document = await readDocument(path);
  const keys = typeof document.value === "object" ? Object.keys(document.value ?? {}) : [];
  if (!keys.includes("stages") && !keys.includes("decision"))
    throw new KvError("bad_evidence", `${path} is no KV analysis: it has no \`stages\`; give a run's ${ANALYSIS_FILE}`);
  const isOwn = keys.includes("schema_version") || keys.includes("plan");
  if (!isOwn) return parseWith(kvAnalysisSchema, document);

  const run = parseWith(kvRunSchema, document);
  for (const { path: name, sha256 } of run.files) {
    const file = join(dirname(path), basename(name));
    if (existsSync(file) && (await sha256File(file)) !== sha256) {
      throw new KvError("bad_evidence", `${file} is not the file that ${basename(path)} lists: its hash differs`);
    }
  }
  return run;
}

const LOGS = {
  "NInfer's request log": /^\{.*"artifact_type": ?"ninfer_serve_request_log"/,
  "llama-server's log":
    /^(?:[\d.]+ [A-Z] )?(?:srv|slot) +\w+: |^(?:[\d.]+ [A-Z] )?(?:system_info|llama_model_loader): /m,
};

/** Looks only at the start, since a log may be huge. */
async function refuseLog(path: string): Promise<void> {
  const file = await open(path).catch((cause) => {
    throw unreadableFile(path, cause);
  });
  const { buffer, bytesRead } = await file.read().finally(() => file.close());
  const start = decodeText(buffer.subarray(0, bytesRead));
  const [log] = Object.entries(LOGS).find(([, pattern]) => pattern.test(start)) ?? [];
  if (log === undefined) return;
  const next = `give it to \`kv run --server-log\`, and judge the ${ANALYSIS_FILE} of that run`;
  throw new KvError("bad_evidence", `${path} is ${log}, which does not mark the stages; ${next}`);
}
