import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { outputRedactor } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import { makeFolder, resolveUserPath, runProgram } from "@lanegate/host";
import { hasPassed } from "../record/outcome.js";
import type { Step } from "./step.js";

const DEFAULT_TIMEOUT_MS = 30 * 60_000;
const PASSED = /\b(\d{1,9}) passed\b/;

/** Runs all of the user's own checks, and tells whether each passed. */
export async function runChecks(step: Step): Promise<boolean> {
  const { campaign, baseDir, dir, folder, journal, signal, onProgress } = step;
  const { checks = {} } = campaign;
  let allPassed = true;
  for (const [key, given] of Object.entries(checks)) {
    const name = Array.isArray(checks) ? `check_${Number(key) + 1}` : key;
    const {
      run: command,
      cwd = ".",
      timeout = DEFAULT_TIMEOUT_MS,
    } = typeof given === "string" ? { run: given } : given;
    onProgress({ task: `running the check ${name}` });
    const startedMs = performance.now();
    // One stream keeps the output in the order that a terminal would show. The shell reports a missing folder.
    const script = `exec 2>&1; cd -- "$1" || exit; shift; set -e\n${command}`;
    const argv = ["/bin/sh", "-c", script, "sh", resolveUserPath(cwd, baseDir)];
    const { code, stdout, stderr, timedOut } = await runProgram(argv, { timeoutMs: timeout, signal });
    const duration_ms = Math.round(performance.now() - startedMs);

    const log = `${folder}/checks/${name}.log`;
    makeFolder(join(dir, folder, "checks"));
    await writeFile(join(dir, log), outputRedactor(process.env)(stdout + stderr));
    const check = {
      name,
      command,
      exit_code: code,
      timed_out: timedOut,
      tests_passed: countIn(stdout),
      duration_ms,
      log,
    };
    journal.append({ event: "checked", check });
    allPassed &&= hasPassed(check);
  }
  return allPassed;
}

/** pytest, vitest and jest end with "N passed". Cargo has such a line for each target. */
function countIn(output: string): number | null {
  const lines = stripVTControlCharacters(output)
    .split("\n")
    .filter((line) => PASSED.test(line));
  const isCargo = (line: string): boolean => line.startsWith("test result:");
  const summaries = [...lines.filter(isCargo), ...lines.filter((line) => !isCargo(line)).slice(-1)];
  // Behind a pipe, a run with failures exits 0.
  if (summaries.length === 0 || summaries.some((line) => /\b[1-9]\d* failed\b/.test(line))) return null;
  return sum(summaries.map((line) => Number(PASSED.exec(line)?.[1])));
}
