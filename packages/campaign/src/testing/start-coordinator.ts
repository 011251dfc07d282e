import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type GuardedProcess, type ProgramResult, runProgram, spawnGuarded } from "@lanegate/host";
import { buildSync } from "esbuild";
import { REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";

let bundle: string | undefined;

/** Bundled from the sources, since the tests start it many times. */
function argvOf(args: readonly (string | number)[]): string[] {
  if (bundle === undefined) {
    bundle = join(scratchDir(), "coordinator.mjs");
    buildSync({
      entryPoints: [fileURLToPath(new URL("coordinator.ts", import.meta.url))],
      outfile: bundle,
      bundle: true,
      platform: "node",
      format: "esm",
      mainFields: ["module", "main"],
      tsconfig: join(REPO_ROOT, "tsconfig.json"),
      define: { __filename: "import.meta.url" },
      banner: { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' },
    });
  }
  return [process.execPath, bundle, ...args.map(String)];
}

export function runCoordinator(...args: (string | number)[]): Promise<ProgramResult> {
  return runProgram(argvOf(args), { timeoutMs: 120_000 });
}

export function startCoordinator(...args: (string | number)[]): Promise<GuardedProcess> {
  return spawnGuarded(argvOf(args), { stdio: "ignore" });
}
