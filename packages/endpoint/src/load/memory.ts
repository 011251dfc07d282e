import { readdirSync, readFileSync } from "node:fs";
import { sum } from "@lanegate/core/stats";
import { findProgram, runProgram } from "@lanegate/host";
import { attempt, processesOf } from "../server/family.js";
import type { PointSample } from "./point.js";

type PeakMemory = Pick<PointSample, "memory_bytes" | "card_memory_bytes">;

const UNIT_BYTES: Readonly<Record<string, number>> = { "": 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

/**
 * What a server's processes hold. The kernel keeps the peak of main memory. A card's is read as it stands: engines
 * keep what they have allocated there, so after a load it is the peak.
 */
export async function peakMemory(serverPid: number | null): Promise<PeakMemory> {
  const pids = serverPid === null ? [] : processesOf(serverPid);
  const peaks = pids.map((pid) => Number(/^VmHWM:\s*(\d+) kB/m.exec(readProc(pid, "status"))?.[1] ?? 0) * 1024);
  return {
    memory_bytes: sum(peaks) || null,
    card_memory_bytes: drmBytes(pids.flatMap(openFiles)) + (await nvidiaBytes(pids)) || null,
  };
}

function readProc(pid: number, name: string): string {
  return attempt(() => readFileSync(`/proc/${pid}/${name}`, "utf8")) ?? "";
}

function openFiles(pid: number): string[] {
  return (attempt(() => readdirSync(`/proc/${pid}/fdinfo`)) ?? []).map((fd) => readProc(pid, `fdinfo/${fd}`));
}

/** Intel's and AMD's drivers list a client's memory with each of its open files. */
export function drmBytes(fdinfos: readonly string[]): number {
  const byClient = fdinfos.map((text) => {
    const regions = [...text.matchAll(/^drm-resident-(?:vram|local)\d*:\s*(\d+) ?(\w*)$/gm)];
    const client = text.match(/^drm-(?:pdev|client-id):.*$/gm)?.join();
    return [client, sum(regions.map(([, amount, unit = ""]) => Number(amount) * (UNIT_BYTES[unit] ?? 0)))] as const;
  });
  return sum([...new Map(byClient).values()]);
}

async function nvidiaBytes(pids: readonly number[]): Promise<number> {
  if (pids.length === 0 || findProgram("nvidia-smi") === null) return 0;
  const query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"];
  const { stdout } = await runProgram(query, { timeoutMs: 30_000 });
  const rows = [...stdout.matchAll(/^(\d+), (\d+)\s*$/gm)].filter(([, pid]) => pids.includes(Number(pid)));
  return sum(rows.map(([, , mebibytes]) => Number(mebibytes) * 2 ** 20));
}
