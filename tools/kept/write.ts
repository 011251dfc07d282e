// Writes fixtures/work-directories/VERSION*: small real campaigns, which every later release must open and verify.
// Run it for a release, after a build. It never replaces a directory that is there.
// The evidence names programs by their paths, so llama-server must be in /usr/local/bin or /usr/bin, and
// LANEGATE_PYTHON outside any home folder.
//   npx tsx tools/kept/write.ts
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir, hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runProgram, spawnGuarded } from "@lanegate/host";
import { SEALED_NAMES, writeDemoModel } from "@lanegate/stages";
import manifest from "../../packages/stages/package.json" with { type: "json" };
import { CLI, REPO_ROOT } from "../workspaces.js";
import { KEPT_CAMPAIGNS, type KeptCampaign } from "./campaigns.js";

/** None of this machine's variables, and a ledger of its own. */
function placeOf(home: string): { cwd: string; env: NodeJS.ProcessEnv } {
  const folders = { XDG_STATE_HOME: join(home, "state"), XDG_CACHE_HOME: join(home, "cache") };
  const { LANEGATE_PYTHON } = process.env;
  return { cwd: home, env: { PATH: "/usr/local/bin:/usr/bin:/bin", LANEGATE_PYTHON, ...folders } };
}

const stepOf = (...args: string[]): string[] => [process.execPath, CLI, ...args, "campaign.yaml", "--dir", "."];

async function perform(home: string, argv: string[], expected = [0]): Promise<void> {
  const { code, stdout, stderr } = await runProgram(argv, { ...placeOf(home), timeoutMs: 600_000 });
  if (code === null || !expected.includes(code)) throw new Error(`${argv[2]} exited with ${code}:\n${stderr}${stdout}`);
}

async function killOnceSpent(home: string): Promise<void> {
  const { child, exited } = await spawnGuarded(stepOf("run"), { ...placeOf(home), stdio: "ignore" });
  const isSpent = (): boolean => readFileSync(join(home, "journal.jsonl"), "utf8").includes('"candidate primitive"');
  while (child.exitCode === null && !isSpent()) await sleep(5);
  if (!child.kill("SIGKILL")) throw new Error("the run ended before it could be killed");
  await exited;
}

async function runToEnding(home: string, { files, models = {}, ending }: KeptCampaign): Promise<void> {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text);
  for (const [name, idleLayers] of Object.entries(models)) await writeDemoModel(join(home, name), { idleLayers });
  const smokes = ending === "pass" && /^kernel:/m.test(files["campaign.yaml"] ?? "");
  await perform(home, smokes ? stepOf("prepare", "--smoke") : stepOf("prepare"));
  await perform(home, stepOf("freeze"));
  if (ending === "pass" || ending === "fail") return perform(home, stepOf("run"), [ending === "pass" ? 0 : 1]);
  await killOnceSpent(home);
  if (ending === "classified") await perform(home, [process.execPath, CLI, "status", "."], [0, 1, 3]);
}

function refuseTracesOfThisMachine(home: string): void {
  const traces = [home, REPO_ROOT, process.execPath, `${homedir()}/`, `"${hostname()}"`];
  for (const path of readdirSync(home, { recursive: true, encoding: "utf8" })) {
    if (!SEALED_NAMES.includes(path.split("/")[0] ?? "") || !statSync(join(home, path)).isFile()) continue;
    const text = readFileSync(join(home, path), "utf8");
    const found = traces.find((word) => text.includes(word));
    if (found !== undefined) throw new Error(`${path} holds ${found}`);
  }
}

for (const [suffix, campaign] of Object.entries(KEPT_CAMPAIGNS)) {
  const kept = join(REPO_ROOT, "fixtures/work-directories", manifest.version + suffix);
  if (existsSync(kept)) continue;
  const home = mkdtempSync(join(tmpdir(), "lanegate-kept-"));
  try {
    await runToEnding(home, campaign);
    refuseTracesOfThisMachine(home);
    for (const name of [...Object.keys(campaign.files), ...SEALED_NAMES]) {
      if (existsSync(join(home, name))) cpSync(join(home, name), join(kept, name), { recursive: true });
    }
    console.log(`Wrote ${kept}`);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
