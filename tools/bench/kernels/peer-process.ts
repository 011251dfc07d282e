import { availableParallelism } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { runProgram, spawnGuarded } from "@lanegate/host";
import { z } from "zod";
import type { Case } from "./cases.js";

const COMMAND = [process.env.LANEGATE_PYTHON || "python3", fileURLToPath(new URL("peers.py", import.meta.url))];

/** PyTorch's CPU tensors then get huge pages, as our buffers do. */
const ENV = { ...process.env, THP_MEM_ALLOC_ENABLE: "1", TORCHINDUCTOR_COMPILE_THREADS: "1" };

const peerArmSchema = z.object({ name: z.string(), dependent: z.boolean(), detail: z.string() });

export interface Peers {
  versions(): Promise<string>;
  /** Builds, tunes and checks the case's arms on the inputs in `dir`. */
  prepare(spec: Case, dir: string): Promise<z.infer<typeof peerArmSchema>[]>;
  /** Milliseconds for `cycles` cycles, after as many untimed. `arm` counts in what `prepare` gave. */
  time(arm: number, placement: number, cycles: number): Promise<number>;
  stop(): Promise<unknown>;
}

export async function startPeers(): Promise<Peers> {
  const { child, stop } = await spawnGuarded(COMMAND, { env: ENV, stdio: ["pipe", "pipe", "inherit"] });
  if (!child.stdout) throw new Error("The peers' process has no output");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function ask<Reply>(request: object, schema: z.ZodType<Reply>): Promise<Reply> {
    child.stdin?.write(`${JSON.stringify(request)}\n`);
    const line = await lines.next();
    if (line.done) throw new Error("The peers' process ended. It needs PyTorch, and Triton for a GPU.");
    return schema.parse(JSON.parse(line.value));
  }
  return {
    versions: () => ask({ do: "versions" }, z.string()),
    prepare: (spec, dir) => ask({ do: "prepare", case: spec, dir }, z.array(peerArmSchema)),
    time: (arm, placement, cycles) => ask({ do: "time", arm, placement, cycles }, z.number()),
    stop: () => stop(1000),
  };
}

/** Fills the compilers' caches in parallel. No tuning choice is kept from this, since the device is contended. */
export async function precompile(cases: readonly Case[]): Promise<void> {
  if (availableParallelism() < 4) return;
  const queue = cases.toReversed();
  async function work(): Promise<void> {
    for (let spec = queue.shift(); spec; spec = queue.shift()) {
      const result = await runProgram([...COMMAND, JSON.stringify(spec)], { env: ENV, timeoutMs: 600_000 });
      if (result.code !== 0) throw new Error(`The peers of ${spec.name} did not compile:\n${result.stderr}`);
    }
  }
  await Promise.all(Array.from({ length: Math.min(18, availableParallelism() + 2) }, work));
}
