import { hostname, networkInterfaces } from "node:os";
import { LanegateError } from "@lanegate/core";
import { runProgram } from "@lanegate/host";
import type { PreflightObservations } from "@lanegate/schema";
import { namesIn, textOf } from "./files.js";
import { descriptorsOf, familyOf, listPids } from "./processes.js";

/** The server under test: the processes that were started for it, or the URL at which it is already up. */
export interface ExpectedServer {
  readonly pids?: readonly number[];
  readonly url?: string;
}

export interface FoundServer {
  readonly rootPids: number[];
  readonly facts: NonNullable<PreflightObservations["server"]>;
}

const GPU_NODE = /^\/dev\/(?:nvidia\d+|dri\/.+|dxg|kfd)$/;
const LISTENING = "0A";

/** Finds the server through `/proc` alone: nothing connects to it. */
export async function findServer(
  { pids = [], url }: ExpectedServer,
  options: { pidCommand: string | null; timeoutMs: number; cwd?: string; signal?: AbortSignal },
): Promise<FoundServer> {
  const address = url === undefined ? null : addressOf(url);
  const local = pids.length > 0 || options.pidCommand !== null || address?.local === true;
  const told = options.pidCommand === null ? [] : await pidsFrom(options.pidCommand, options);
  const rootPids = [...pids, ...told, ...(address?.local ? listenersOn(address.port) : [])];
  const family = familyOf(rootPids);
  return { rootPids, facts: { local, found: family.length > 0, uses_gpu: local ? usesGpu(family) : null } };
}

function addressOf(text: string): { local: boolean; port: number } {
  const full = text.includes("://") ? text : `http://${text}`;
  if (!URL.canParse(full)) throw new LanegateError("input", "bad_url", "the server's address is not a URL");
  const url = new URL(full);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const own = Object.values(networkInterfaces()).flatMap((addresses) => addresses?.map(({ address }) => address) ?? []);
  const local =
    /^127\.|(?:^|\.)localhost$/.test(host) || [...own, "0.0.0.0", "::", "::1", hostname().toLowerCase()].includes(host);
  return { local, port: Number(url.port || (url.protocol === "https:" ? 443 : 80)) };
}

function listenersOn(port: number): number[] {
  const rows = ["tcp", "tcp6"].flatMap((table) => textOf(`/proc/net/${table}`)?.split("\n") ?? []);
  const sockets = rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, address = "", , state]) => state === LISTENING && Number.parseInt(address.slice(-4), 16) === port)
    .map((cells) => `socket:[${cells[9]}]`);
  if (sockets.length === 0) return [];
  return listPids().filter((pid) => [...(descriptorsOf(pid)?.values() ?? [])].some((it) => sockets.includes(it)));
}

async function pidsFrom(command: string, options: Parameters<typeof runProgram>[1]): Promise<number[]> {
  const { code, stdout } = await runProgram(["/bin/sh", "-c", command], options);
  const words = stdout.trim().split(/\s+/);
  // Everything descends from 1, and 0 is what a container that has stopped reports.
  return code === 0 && words.every((word) => /^\d+$/.test(word)) ? words.map(Number).filter((pid) => pid > 1) : [];
}

/** `null` if this machine has a card and the server's processes are hidden from us. */
function usesGpu(family: number[]): boolean | null {
  const descriptors = family.map((pid) => descriptorsOf(pid));
  if (descriptors.some((open) => [...(open?.values() ?? [])].some((target) => GPU_NODE.test(target)))) return true;
  const isStub = family.some((pid) => /^(?:docker|podman|rootless|nerdctl)/.test(textOf(`/proc/${pid}/comm`) ?? ""));
  if (family.length > 0 && !isStub && !descriptors.includes(null)) return false;
  const nodes = [...(namesIn("/dev") ?? []), ...(namesIn("/dev/dri") ?? [])];
  return nodes.some((name) => /^(?:nvidia\d|renderD|dxg$)/.test(name)) ? null : false;
}
