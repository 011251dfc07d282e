import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { LanegateError } from "../errors.js";
import { findProgram } from "./programs.js";
import { resolveUserPath } from "./read.js";

export interface ProcessExit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface GuardedProcess {
  readonly child: ChildProcess;
  /** Also the id of its process group. */
  readonly pid: number;
  /** Settles when the process has ended and the rest of its group has been killed. Its pipes may still hold output. */
  readonly exited: Promise<ProcessExit>;
  /** SIGTERM to the whole group, then SIGKILL after `graceMs`. */
  stop(graceMs?: number): Promise<ProcessExit>;
}

// The shell reads a pipe that only the owner holds. A line dismisses it; the end of the pipe means that the owner died.
const WATCHDOG = 'read -r group || exit; read -r _ || kill -s KILL -- "-$group"';

/** Starts a program in a process group of its own, which cannot outlive this process, even after SIGKILL. */
export async function spawnGuarded(
  argv: readonly string[],
  options: Pick<SpawnOptions, "env" | "stdio"> & { cwd?: string } = {},
): Promise<GuardedProcess> {
  const [name = "", ...args] = argv;
  const program = findProgram(name.includes("/") ? resolveUserPath(name, options.cwd) : name, options.env);
  if (program === null) {
    throw new LanegateError("unavailable", "program_not_found", `cannot start \`${name}\`: no such program`);
  }
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  watchdog.on("error", ignore).stdin.on("error", ignore);

  let child: ChildProcess;
  try {
    child = spawn(program, args, { ...options, detached: true });
    if (child.pid === undefined) await new Promise((_resolve, reject) => child.once("error", reject));
  } catch (cause) {
    watchdog.stdin.end();
    throw new LanegateError("unavailable", "spawn_failed", `cannot start \`${name}\`: ${String(cause)}`, { cause });
  }
  const pid = child.pid as number;
  watchdog.stdin.write(`${pid}\n`);

  let ended = false;
  const exited = new Promise<ProcessExit>((resolve) => {
    child.once("exit", (code, signal) => {
      ended = true;
      signalGroup(pid, "SIGKILL");
      watchdog.stdin.end("\n");
      resolve({ code, signal });
    });
  });
  const stop = async (graceMs = 5000): Promise<ProcessExit> => {
    if (ended) return exited;
    signalGroup(pid, "SIGTERM");
    const timer = setTimeout(() => signalGroup(pid, "SIGKILL"), graceMs);
    return exited.finally(() => clearTimeout(timer));
  };
  return { child, pid, exited, stop };
}

function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-pid, signal);
  } catch {
    // The group is already empty.
  }
}

function ignore(): void {}
