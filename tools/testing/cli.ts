import { type ProgramResult, runProgram } from "@lanegate/host";
import { CLI } from "../workspaces.js";
import { scratchDir } from "./scratch.js";

export { CLI };

let stateHome: string | undefined;

/** The environment of a test's `lanegate`: its ledger and locks are the test file's own. */
export function cliEnv(env: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  stateHome ??= scratchDir();
  return { ...process.env, XDG_STATE_HOME: stateHome, FORCE_COLOR: "0", ...env };
}

interface Where {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
}

/** Runs the built command, as a user would. */
export function lanegate(args: string[], options: Where = {}): Promise<ProgramResult> {
  return runProgram([process.execPath, CLI, ...args], {
    cwd: options.cwd,
    env: cliEnv(options.env),
    timeoutMs: 600_000,
  });
}

/** The document that a command prints with `--json`, and its exit code. */
export async function json(args: string[], options?: Where): Promise<Record<string, unknown>> {
  const { code, stdout } = await lanegate([...args, "--json"], options);
  return { code, ...JSON.parse(stdout) };
}
