// Writes fixtures/work-directories/VERSION: a small real campaign with every stage, which every later release must open and verify.
// Run it once for a release, after a build, and never again for a version that was released.
// It needs llama-server in /usr/local/bin or /usr/bin, since the evidence names the program's path.
//   npx tsx tools/write-kept-campaign.ts
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir, hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { runProgram } from "@lanegate/schema/host";
import { writeDemoModel } from "@lanegate/stages";
import manifest from "../packages/stages/package.json" with { type: "json" };
import { CLI, REPO_ROOT } from "./workspaces.js";

const SERVER = 'llama-server, --port, "{port}", --threads, 1, --metrics, --parallel, 1, --ctx-size, 4096';
const CAMPAIGN = `lane: sharded gather, kept for later releases
model: lanegate/demo-random-weights
quantization: F32
profile: quick
baseline: { tokens_per_second: 33.89498511171744, formula: 100-events }
checks:
  campaign_exists: test -f campaign.yaml
preflight: { idle: 100ms }
kernel:
  candidate: sharded
  threads: 1
  corpus: { epochs: 16 }
  timing: { blocks: 9, calls: 4, cycles: 16 }
  min_wins: 6
  min_saving: 2%
counters:
endpoint:
  control:
    command: [${SERVER}, --model, control.gguf]
  candidate:
    command: [${SERVER}, --model, candidate.gguf]
  suite: prompts.json
kv:
  server:
    command: [${SERVER}, --model, candidate.gguf, --cache-ram, 256]
  answers: control
`;
const PROMPTS = ["one", "two", "three", "four", "five", "six"].map((word) => `Count upwards from ${word}.`);
const SEALED = ["journal.jsonl", "record.json", "packets", "evidence"];

const home = mkdtempSync(join(tmpdir(), "lanegate-kept-"));
const kept = join(REPO_ROOT, "fixtures/work-directories", manifest.version);
try {
  writeFileSync(join(home, "campaign.yaml"), CAMPAIGN);
  writeFileSync(join(home, "prompts.json"), `${JSON.stringify(PROMPTS)}\n`);
  await writeDemoModel(join(home, "control.gguf"), { idleLayers: 30 });
  await writeDemoModel(join(home, "candidate.gguf"), { idleLayers: 4 });
  // None of this machine's variables, and a ledger of its own.
  const env = {
    PATH: "/usr/local/bin:/usr/bin:/bin",
    XDG_STATE_HOME: join(home, "state"),
    XDG_CACHE_HOME: join(home, "cache"),
  };
  for (const args of [["prepare", "--smoke"], ["freeze"], ["run"]]) {
    const argv = [process.execPath, CLI, ...args, "campaign.yaml", "--dir", "."];
    const { code, stdout, stderr } = await runProgram(argv, { cwd: home, env, timeoutMs: 600_000 });
    if (code !== 0) throw new Error(`${args[0]} did not pass:\n${stderr}${stdout}`);
  }

  const ofThisMachine = [home, REPO_ROOT, process.execPath, `${homedir()}/`, `"${hostname()}"`];
  for (const path of readdirSync(home, { recursive: true, encoding: "utf8" })) {
    if (!SEALED.includes(path.split("/")[0] ?? "") || !statSync(join(home, path)).isFile()) continue;
    const text = readFileSync(join(home, path), "utf8");
    const found = ofThisMachine.find((word) => text.includes(word));
    if (found !== undefined) throw new Error(`${path} holds ${found}`);
  }
  rmSync(kept, { recursive: true, force: true });
  for (const name of ["campaign.yaml", "prompts.json", ...SEALED])
    cpSync(join(home, name), join(kept, name), { recursive: true });
  console.log(`Wrote ${kept}`);
} finally {
  rmSync(home, { recursive: true, force: true });
}
