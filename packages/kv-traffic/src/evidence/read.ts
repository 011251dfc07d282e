import { existsSync } from "node:fs";
import { open, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { decodeText, type KvAnalysis, type KvRun, kvAnalysisSchema, kvRunSchema, parseWith } from "@lanegate/schema";
import { readDocument, sha256File, unreadableFile } from "@lanegate/schema/host";
import { KvError } from "../errors.js";
import { ANALYSIS_FILE } from "./folder.js";

/**
 * Reads an analysis, or the folder that holds one. Lanegate's own is checked against the files that lie beside it.
 * Any other needs only `decision`, `stages` and `files`.
 */
export async function readKvEvidence(fileOrFolder: string): Promise<KvRun | KvAnalysis> {
  const stats = await stat(fileOrFolder).catch((cause) => {
    throw unreadableFile(fileOrFolder, cause);
  });
  const path = stats.isDirectory() ? join(fileOrFolder, ANALYSIS_FILE) : fileOrFolder;
  if (stats.isFile()) await refuseRequestLog(path);
  const document = await readDocument(path);
  const { value } = document;
  const isOwn = typeof value === "object" && value !== null && ("schema_version" in value || "plan" in value);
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

async function refuseRequestLog(path: string): Promise<void> {
  const file = await open(path);
  const { buffer, bytesRead } = await file.read().finally(() => file.close());
  if (!/^\{.*"artifact_type": ?"ninfer_serve_request_log"/.test(decodeText(buffer.subarray(0, bytesRead)))) return;
  const next = "give it to `kv run --server-log`, and judge the analysis.json of that run";
  throw new KvError("bad_evidence", `${path} is NInfer's request log, which does not mark the stages; ${next}`);
}
