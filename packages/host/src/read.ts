import { createReadStream } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { SourceDocument } from "@lanegate/core";
import {
  argument,
  checkArguments,
  decodeText,
  LanegateError,
  messageOf,
  parseJsonDocument,
  parseYamlDocument,
} from "@lanegate/core";

const MIB = 1024 * 1024;
const MAX_TEXT_BYTES = 64 * MIB;
const MAX_YAML_CHARACTERS = MIB;

const CAUSES: Record<string, string> = {
  ENOENT: "no such file",
  ENOTDIR: "no such file",
  EISDIR: "it is a folder, not a file",
  EACCES: "permission denied",
};

/** The `code` of a system error, such as `ENOENT`. */
export function errorCodeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Turns a failed read into the user's error. */
export function unreadableFile(path: string, cause: unknown): LanegateError {
  if (cause instanceof LanegateError) return cause;
  const why = CAUSES[errorCodeOf(cause) ?? ""] ?? messageOf(cause);
  return new LanegateError("input", "unreadable_file", `cannot read ${path}: ${why}`, { cause });
}

/** A path as a user wrote it: `~` is home, and a relative path starts from `baseDir`. */
export function resolveUserPath(path: string, baseDir: string = process.cwd()): string {
  checkArguments("resolveUserPath", { path: [argument.text, path], baseDir: [argument.text, baseDir] });
  return resolve(expandHome(baseDir), expandHome(path));
}

/** Expands `~` and leaves any other path as it was typed, so that messages name it in the user's words. */
export function expandHome(path: string): string {
  return /^~(?:$|\/)/.test(path) ? join(homedir(), path.slice(1)) : path;
}

/** A text file in any usual encoding. Pipes work too, so the limit is kept while reading. */
export async function readText(path: string, maxBytes: number = MAX_TEXT_BYTES): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of createReadStream(expandHome(path), { highWaterMark: MIB }) as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw tooLarge(path, maxBytes);
      chunks.push(chunk);
    }
  } catch (cause) {
    throw unreadableFile(path, cause);
  }
  return decodeText(Buffer.concat(chunks));
}

/** A user's JSON (comments and trailing commas allowed) or YAML file. The content decides unless the name does. */
export async function readDocument(path: string): Promise<SourceDocument> {
  const text = await readText(path);
  const isJson = /\.jsonc?$/i.test(path) || (!/\.ya?ml$/i.test(path) && /^\s*[{[/]/.test(text));
  if (isJson) return parseJsonDocument(text, { name: path, lenient: true });
  if (text.length > MAX_YAML_CHARACTERS) throw tooLarge(path, MAX_YAML_CHARACTERS);
  return parseYamlDocument(text, path);
}

function tooLarge(path: string, maxBytes: number): LanegateError {
  return new LanegateError("input", "file_too_large", `${path} is larger than the limit of ${maxBytes / MIB} MiB`);
}
