import { type ChildProcess, type ChildProcessByStdio, type SpawnOptions, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import { argument, checkArguments, LanegateError } from "@lanegate/core";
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
  /** SIGTERM to the whole group, then SIGKILL after `graceMs`. Then it kills the descendants that left the group. */
  stop(graceMs?: number): Promise<ProcessExit>;
}

// A descendant that calls setsid leaves the group, but keeps its environment. On Linux this variable finds it there.
const MARK = "LANEGATE_GUARD";
// It goes round again for what was forked meanwhile.
const KILL_MARKED = `for _ in 1 2 3 4 5; do
  pids=$(grep -lszxF "${MARK}=$1" /proc/[0-9]*/environ | cut -d/ -f3)
  [ -n "$pids" ] || break
  kill -s KILL $pids
done`;
// The shell reads a pipe that only the owner holds. A line dismisses it; the end of the pipe means that the owner died.
const WATCHDOG = `read -r group || exit; read -r _ && exit; kill -s KILL -- "-$group"; ${KILL_MARKED}`;

/** Starts a program in a process group of its own, which cannot outlive this process, even after SIGKILL. */
export async function spawnGuarded(
  argv: readonly string[],
  options: Pick<SpawnOptions, "env" | "stdio"> & { cwd?: string } = {},
): Promise<GuardedProcess> {
  checkArguments("spawnGuarded", { argv: [argument.words, argv], options: [argument.object, options] });
  const [name = "", ...args] = argv;
  const program = findProgram(name.includes("/") ? resolveUserPath(name, options.cwd) : name, options.env);
  if (program === null) {
    throw new LanegateError("unavailable", "program_not_found", `cannot start \`${name}\`: no such program`);
  }
  const mark = randomUUID();
  const env = { ...(options.env ?? process.env), [MARK]: mark };
  const watchdog = startShell(WATCHDOG, mark);

  let child: ChildProcess;
  try {
    child = spawn(program, args, { ...options, env, detached: true });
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
    if (!ended) {
      signalGroup(pid, "SIGTERM");
      const timer = setTimeout(() => signalGroup(pid, "SIGKILL"), graceMs);
      await exited;
      clearTimeout(timer);
    }
    await new Promise((resolve) => startShell(KILL_MARKED, mark).once("exit", resolve).once("error", resolve));
    return exited;
  };
  return { child, pid, exited, stop };
}

/** It has no environment but PATH, so that the guard of this process, if there is one, does not take it for a stray. */
function startShell(script: string, mark: string): ChildProcessByStdio<Writable, null, null> {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}` };
  const shell = spawn("/bin/sh", ["-c", script, "sh", mark], {
    env,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  shell.on("error", ignore).stdin.on("error", ignore);
  return shell;
}

function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-pid, signal);
  } catch {
    // The group is already empty.
  }
}

function ignore(): void {}
