import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { sha256 } from "../hash.js";
import { errorCodeOf } from "../read.js";

/** A process, named so that a reused pid or a reboot cannot pass for it. */
export interface Owner {
  /** Where its pid means something: the machine and the pid namespace. */
  readonly place: string;
  readonly boot: string;
  readonly pid: number;
  readonly startTicks: string;
}

/** `null` where the system has none. */
export function bootId(): string | null {
  return fromProc(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim());
}

export function thisProcess(): Owner {
  const short = (text: string): string => sha256(text).slice(0, 12);
  return {
    place: short(`${hostname()} ${fromProc(() => readlinkSync("/proc/self/ns/pid"))}`),
    boot: short(bootId() ?? ""),
    pid: process.pid,
    startTicks: statOf(process.pid)?.startTicks ?? "0",
  };
}

/** `null` for a process of another machine or container, which cannot be seen from here. */
export function isAlive(owner: Owner, self: Owner): boolean | null {
  if (owner.place !== self.place) return null;
  if (owner.boot !== self.boot) return false;
  const stat = statOf(owner.pid);
  if (stat !== null) return !stat.isZombie && stat.startTicks === owner.startTicks;
  try {
    return process.kill(owner.pid, 0);
  } catch (error) {
    return errorCodeOf(error) === "EPERM";
  }
}

function statOf(pid: number): { isZombie: boolean; startTicks: string } | null {
  const text = fromProc(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  if (text === null) return null;
  // The second field is the program's name, which may hold spaces and brackets.
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  return { isZombie: fields[0] === "Z", startTicks: fields[19] ?? "0" };
}

function fromProc(read: () => string): string | null {
  try {
    return read();
  } catch {
    return null;
  }
}
