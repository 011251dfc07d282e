import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type ProgramResult, runProgram } from "@lanegate/host";
import { PACKAGE_ROOT } from "../package-root.js";

/** Runs `script` in a new process, with the built package in `native`. */
export function inChild(script: string, env: NodeJS.ProcessEnv = {}, root = PACKAGE_ROOT): Promise<ProgramResult> {
  const entry = JSON.stringify(pathToFileURL(join(root, "dist/index.js")));
  const argv = [process.execPath, "--input-type=module", "-e", `import * as native from ${entry};\n${script}`];
  return runProgram(argv, { env: { ...process.env, ...env }, timeoutMs: 170_000 });
}
