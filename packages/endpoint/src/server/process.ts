import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { outputRedactor } from "@lanegate/core";
import { type ProcessExit, runProgram, spawnGuarded } from "@lanegate/host";
import type { Launch } from "./launch.js";
import { openServerLog } from "./log.js";

export interface ServerProcess {
  readonly pid: number;
  exit(): ProcessExit | null;
  logTail(): string;
  /** Runs the `stop` command, ends the process group and closes the log. */
  end(): Promise<void>;
}

const STOP_COMMAND_TIMEOUT_MS = 120_000;
const STOP_GRACE_MS = 20_000;
const PIPE_DRAIN_MS = 2000;

export async function spawnServer(launch: Launch, cwd: string, logPath: string | undefined): Promise<ServerProcess> {
  const { command, env, stop } = launch;
  const log = openServerLog(logPath, outputRedactor(env, launch.secrets));
  const guarded = await spawnGuarded(command, { cwd, env, stdio: ["ignore", "pipe", "pipe"] }).catch((error) => {
    log.close();
    throw error;
  });
  const { child } = guarded;
  const dismissGuard = stop === null ? null : runIfKilled(stop, cwd, env);
  const closed = new Promise((resolve) => child.once("close", resolve));
  log.follow(child.stdout);
  log.follow(child.stderr);

  const end = async (): Promise<void> => {
    try {
      if (stop !== null) await runProgram(stop, { cwd, env, timeoutMs: STOP_COMMAND_TIMEOUT_MS });
    } finally {
      dismissGuard?.();
      await guarded.stop(STOP_GRACE_MS);
      await Promise.race([closed, sleep(PIPE_DRAIN_MS, undefined, { ref: false })]);
      child.stdout?.destroy();
      child.stderr?.destroy();
      log.close();
    }
  };
  let ending: Promise<void> | undefined;
  return {
    pid: guarded.pid,
    exit: () =>
      child.exitCode === null && child.signalCode === null ? null : { code: child.exitCode, signal: child.signalCode },
    logTail: log.tail,
    end: () => {
      ending ??= end();
      return ending;
    },
  };
}

/** Killing a process group does not stop a container, so its `stop` command must also run if this process dies. */
function runIfKilled(argv: readonly string[], cwd: string, env: NodeJS.ProcessEnv): () => void {
  const script = 'read -r _ || exec "$@"';
  const guard = spawn("/bin/sh", ["-c", script, "sh", ...argv], {
    cwd,
    env,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  guard.on("error", () => {}).stdin.on("error", () => {});
  return () => void guard.stdin.end("\n");
}
