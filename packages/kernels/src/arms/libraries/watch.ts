/** While an arm runs: whether each library of the user's that its worker has mapped is one that was hashed. */
import { realpath, stat } from "node:fs/promises";
import { sha256File } from "@lanegate/host";
import type { ArmBuild } from "@lanegate/schema";
import { z } from "zod";
import type { WorkerProcess } from "../../protocol/worker-process.js";
import type { Surroundings } from "./named.js";
import { isOwnLibrary } from "./own.js";
import { pinnedPaths } from "./pin.js";

/** Every worker answers this with the text of its /proc/self/maps. It knows that behind a launcher too. */
export const MAPS_QUESTION = "maps";

const GONE = " (deleted)";
/** Stands for the hash of bytes that can no longer be read. */
const UNKNOWN_SHA256 = "0".repeat(64);
/** Files are stamped by a coarser clock than the one that processes read. */
const CLOCK_SLACK_MS = 20;

export class LibraryWatch {
  readonly #told = new Set<string>();

  private constructor(
    readonly worker: WorkerProcess,
    /** The interpreter's and the driver's. */
    readonly before: ReadonlySet<string>,
    readonly startedMs: number,
  ) {}

  /** Just before the arm is loaded. */
  static async begin(worker: WorkerProcess): Promise<LibraryWatch> {
    return new LibraryWatch(worker, await mappedBy(worker), Date.now() - CLOCK_SLACK_MS);
  }

  /** The path and hash of each one that the plan does not have, and that no earlier call gave. */
  async newStrangers(build: ArmBuild, { baseDir, env }: Surroundings): Promise<Map<string, string>> {
    const known = new Set([...Object.values(build.hashes), ...Object.values(build.identity)]);
    const pinned = await Promise.all(pinnedPaths(build, baseDir).map((path) => realpath(path).catch(() => path)));
    const strangers = new Map<string, string>();
    for (const mapped of await mappedBy(this.worker)) {
      const path = mapped.endsWith(GONE) ? mapped.slice(0, -GONE.length) : mapped;
      if (!pinned.includes(path) && (this.before.has(mapped) || !(await this.#wasThere(mapped, env)))) continue;
      const sha256 = await sha256File(mapped).catch(() => UNKNOWN_SHA256);
      if (!known.has(sha256) && !this.#told.has(path)) strangers.set(path, sha256);
      if (strangers.has(path)) this.#told.add(path);
    }
    return strangers;
  }

  /** One that is newer than the worker was built by the arm. */
  async #wasThere(path: string, env: NodeJS.ProcessEnv): Promise<boolean> {
    const status = isOwnLibrary(path, env) ? await stat(path).catch(() => null) : null;
    return status !== null && status.ctimeMs < this.startedMs;
  }
}

async function mappedBy(worker: WorkerProcess): Promise<Set<string>> {
  const { results } = await worker.ask([{ do: "query", question: MAPS_QUESTION }]);
  const lines = z
    .string()
    .parse(results[0].answer)
    .matchAll(/^\S+ ..x. \S+ \S+ \d+ +(\/.*)$/gm);
  return new Set([...lines].map((match) => String(match[1])));
}
