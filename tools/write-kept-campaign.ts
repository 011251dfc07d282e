// Writes fixtures/work-directories/VERSION: a small real campaign that every later release must open and verify.
// Run it once for a release, after a build, and never again for a version that was released.
//   npx tsx tools/write-kept-campaign.ts
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir, hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { runProgram } from "@lanegate/schema/host";
import manifest from "../packages/stages/package.json" with { type: "json" };
import { ROOT } from "./workspaces.js";

const CAMPAIGN = `lane: sharded gather, kept for later releases
model: poolside/Laguna-S-2.1
quantization: INT4
profile: quick
baseline: { tokens_per_second: 33.89498511171744, formula: 100-events }
checks:
  campaign_exists: test -f campaign.yaml
preflight: { idle: 100ms }
kernel:
  candidate: sharded
  corpus: { epochs: 16 }
  timing: { blocks: 9, calls: 4, cycles: 16 }
  min_wins: 6
  min_saving: 2%
counters:
`;
const SEALED = ["journal.jsonl", "record.json", "packets", "evidence"];

const home = mkdtempSync(join(tmpdir(), "lanegate-kept-"));
const kept = join(ROOT, "fixtures/work-directories", manifest.version);
try {
  writeFileSync(join(home, "campaign.yaml"), CAMPAIGN);
  // None of this machine's variables, and a ledger of its own.
  const env = { PATH: "/usr/bin:/bin", XDG_STATE_HOME: join(home, "state"), XDG_CACHE_HOME: join(home, "cache") };
  for (const args of [["prepare", "--smoke"], ["freeze"], ["run"]]) {
    const argv = [process.execPath, join(ROOT, "apps/runner/dist/cli.js"), ...args, "campaign.yaml", "--dir", "."];
    const { code, stdout, stderr } = await runProgram(argv, { cwd: home, env, timeoutMs: 600_000 });
    if (code !== 0) throw new Error(`${args[0]} did not pass:\n${stderr}${stdout}`);
  }

  const ofThisMachine = [home, ROOT, process.execPath, `${homedir()}/`, `"${hostname()}"`];
  for (const path of readdirSync(home, { recursive: true, encoding: "utf8" })) {
    if (!SEALED.includes(path.split("/")[0] ?? "") || !statSync(join(home, path)).isFile()) continue;
    const text = readFileSync(join(home, path), "utf8");
    const found = ofThisMachine.find((word) => text.includes(word));
    if (found !== undefined) throw new Error(`${path} holds ${found}`);
  }
  rmSync(kept, { recursive: true, force: true });
  for (const name of ["campaign.yaml", ...SEALED]) cpSync(join(home, name), join(kept, name), { recursive: true });
  console.log(`Wrote ${kept}`);
} finally {
  rmSync(home, { recursive: true, force: true });
}
