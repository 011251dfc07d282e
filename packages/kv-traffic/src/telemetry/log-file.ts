import { type FileHandle, open, stat } from "node:fs/promises";
import { type StreamCodec, streamCodec } from "@lanegate/core";
import { unreadableFile } from "@lanegate/host";
import { KvError } from "../errors.js";

const CHUNK_BYTES = 1 << 20;
const MAX_LINE_CHARACTERS = 1 << 24;
const HEAD_BYTES = 512;

/** Opens the file anew for each look, since a server may replace its log at any time. */
async function withFile<Result>(
  path: string,
  use: (file: FileHandle, size: number) => Promise<Result>,
): Promise<Result> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) throw new KvError("bad_log", `the server's log must be a regular file, and ${path} is not`);
    const file = await open(path);
    return await use(file, stats.size).finally(() => file.close());
  } catch (cause) {
    throw unreadableFile(path, cause);
  }
}

/** Throws unless the log can be read. */
export function requireLog(path: string): Promise<void> {
  return withFile(path, async () => {});
}

async function readAt(file: FileHandle, position: number, into: Buffer): Promise<Buffer> {
  const { bytesRead } = await file.read(into, 0, into.length, position);
  return into.subarray(0, bytesRead);
}

function headOf(file: FileHandle): Promise<Buffer> {
  return readAt(file, 0, Buffer.alloc(HEAD_BYTES));
}

/**
 * The text before the last `mark` in a file, and from it on: up to a MiB of each. It searches backwards with one
 * buffer, so a log's size costs no memory.
 */
export function aroundLast(path: string, mark: string): Promise<{ before: string; after: string } | null> {
  return withFile(path, async (file, size) => {
    const codec = streamCodec(await headOf(file));
    const needle = codec.encode(mark);
    const buffer = Buffer.alloc(CHUNK_BYTES + needle.length);
    const text = async (from: number, bytes: number): Promise<string> =>
      codec.decode(await readAt(file, from, buffer.subarray(0, bytes)));

    for (let start = size - (size % CHUNK_BYTES); start >= 0; start -= CHUNK_BYTES) {
      const found = (await readAt(file, start, buffer)).lastIndexOf(needle);
      if (found < 0) continue;
      const at = start + found;
      const lead = Math.min(at, CHUNK_BYTES);
      return { before: await text(at - lead, lead), after: await text(at, CHUNK_BYTES) };
    }
    return null;
  });
}

export interface LogFollower {
  /** Passes on each line completed since the last call. Returns true if the file was cut or replaced meanwhile. */
  drain(onLine: (line: string) => void): Promise<boolean>;
}

/** Follows a log from its present end. */
export async function followLog(path: string): Promise<LogFollower> {
  let { offset, head } = await withFile(path, async (file, size) => ({ offset: size, head: await headOf(file) }));
  const buffer = Buffer.alloc(CHUNK_BYTES / 16);
  let decoder: StreamCodec | undefined;
  let partial = "";

  const drain: LogFollower["drain"] = (onLine) =>
    withFile(path, async (file, size) => {
      const current = await headOf(file);
      const replaced = size < offset || !current.subarray(0, head.length).equals(head);
      head = current;
      if (replaced) [offset, partial, decoder] = [0, "", undefined];
      while (offset < size) {
        const chunk = await readAt(file, offset, buffer);
        if (chunk.length === 0) break;
        offset += chunk.length;
        decoder ??= streamCodec(head);
        const lines = decoder.decodeNext(chunk).split("\n");
        lines[0] = partial.length > MAX_LINE_CHARACTERS ? partial : partial + lines[0];
        partial = lines.pop() ?? "";
        for (const line of lines) if (line.trim() !== "") onLine(line.trim());
      }
      return replaced;
    });
  return { drain };
}
