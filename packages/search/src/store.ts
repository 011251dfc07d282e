import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { canonicalJson, jsonValueSchema, parseWith, versionSchema } from "@lanegate/core";
import { makeFolder, readDocument, resolveUserPath, sha256, writeFileDurably } from "@lanegate/host";
import { type ZodType, z } from "zod";
import { SearchError } from "./errors.js";

const HEADER = "search.json";
const ENTRIES = "measurements";

const headerSchema = z.strictObject({
  schema_version: versionSchema(1),
  identity: z.record(z.string(), jsonValueSchema),
});

export interface StoreOptions {
  /** Each measurement is kept here as it ends, and a search that finds some goes on from them. */
  readonly dir?: string | undefined;
  /** What else decides the measurements, such as a command. A folder that holds other values is refused. */
  readonly identity?: Readonly<Record<string, unknown>>;
}

export interface Store<Entry> {
  readonly entries: readonly Entry[];
  add(entry: Entry): Promise<void>;
  clear(): Promise<void>;
}

/** Each entry is a file of its own, written whole, so many hosts can share the folder and a kill tears nothing. */
export async function openStore<Entry>(schema: ZodType<Entry>, options: StoreOptions): Promise<Store<Entry>> {
  const folder = options.dir === undefined ? null : await claim(resolveUserPath(options.dir), options.identity ?? {});
  const entries: Entry[] = [];
  const files = folder === null ? [] : await filesIn(folder);
  for (const file of files) entries.push(parseWith(schema, await readDocument(file)));
  return {
    entries,
    async add(entry) {
      const text = `${JSON.stringify(schema.parse(entry))}\n`;
      const name = `${String(entries.length).padStart(6, "0")}-${sha256(text).slice(0, 12)}.json`;
      if (folder !== null) await writeFileDurably(join(folder, name), text);
      entries.push(entry);
    },
    async clear() {
      entries.length = 0;
      for (const file of files) await rm(file, { force: true });
    },
  };
}

async function filesIn(folder: string): Promise<string[]> {
  const names = (await readdir(folder)).filter((name) => /^\d+-\w+\.json$/.test(name));
  return names.sort().map((name) => join(folder, name));
}

async function claim(dir: string, given: Readonly<Record<string, unknown>>): Promise<string> {
  const path = join(dir, HEADER);
  const header = headerSchema.parse({ schema_version: 1, identity: JSON.parse(JSON.stringify(given)) });
  if (existsSync(path)) {
    const [before, now] = [parseWith(headerSchema, await readDocument(path)).identity, header.identity];
    const changed = Object.keys({ ...before, ...now }).filter(
      (key) => canonicalJson(before[key] ?? null) !== canonicalJson(now[key] ?? null),
    );
    if (changed.length > 0) {
      const advice = "repeat that search to go on with it, or choose another folder";
      throw new SearchError(
        "search_changed",
        `${dir} holds a search that differs in: ${changed.join(", ")}; ${advice}`,
      );
    }
  } else {
    await writeFileDurably(path, `${JSON.stringify(header, null, 2)}\n`);
  }
  makeFolder(join(dir, ENTRIES));
  return join(dir, ENTRIES);
}
