import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { scratchDir } from "#testing/scratch";
import { batchStatus, cancelBatch, hasSlurm, judgeBatch, submitBatch } from "./index.js";

const SHELL = { program: ["/bin/sh", "-c"], here: true };
const task = (name, script, more = {}) => ({ name, args: [`echo ${name} >> ran; ${script}`], ...more });
const says = (headline, code) => `echo '{"headline":"${headline}"}'; exit ${code}`;
afterEach(() => vi.unstubAllEnvs());

it("runs every task in turn, classifies each, and repeats only those without a verdict", async () => {
  const cwd = scratchDir();
  const tasks = [
    task("last", says("joined", 0), { last: true }),
    task("loss", says("slower", 1)),
    task("crash", "kill -SEGV $$"),
    task("refusal", `echo '{"error":{"message":"no such card"}}'; exit 2`),
    task("mute", "exit 1"),
  ];
  const status = await submitBatch(join(cwd, "batch"), { cwd, tasks }, SHELL);
  expect(status.tasks.map(({ state, verdict, headline }) => [state, verdict, headline])).toEqual([
    ["finished", "pass", "joined"],
    ["finished", "fail", "slower"],
    ["killed", "unknown", "it was killed by SIGSEGV"],
    ["error", "unknown", "no such card"],
    ["error", "unknown", "it exited with code 1, and printed no result"],
  ]);
  expect(judgeBatch(status)).toMatchObject({
    verdict: "fail",
    headline: "5 tasks: 1 passed, 1 failed, 1 killed, 2 could not run",
  });
  await submitBatch(join(cwd, "batch"), { cwd, tasks }, SHELL);
  expect(readFileSync(join(cwd, "ran"), "utf8").trim().replaceAll("\n", " ")).toBe(
    "loss crash refusal mute last crash refusal mute last",
  );
  await expect(submitBatch(join(cwd, "batch"), { cwd, tasks: tasks.slice(1) }, SHELL)).rejects.toThrow("other work");
});

it("shows and cancels a batch that runs here", async () => {
  const cwd = scratchDir();
  const dir = join(cwd, "batch");
  const running = submitBatch(dir, { cwd, tasks: [task("long", "sleep 600"), task("next", says("", 0))] }, SHELL);
  await expect.poll(() => existsSync(join(cwd, "ran")), { timeout: 30_000 }).toBe(true);
  expect((await batchStatus(dir)).tasks.map(({ state }) => state)).toEqual(["running", "queued"]);
  expect((await cancelBatch(dir)).tasks.map(({ headline }) => headline)).toEqual([
    "it was cancelled",
    "it was cancelled before it started",
  ]);
  await running;
});

it("takes a missing or unconfigured sbatch for no Slurm", async () => {
  const bin = scratchDir();
  vi.stubEnv("PATH", bin);
  expect(await hasSlurm()).toBe(false);
  const fake = (script) => writeFileSync(join(bin, "sbatch"), `#!/bin/sh\n${script}`, { mode: 0o755 });
  fake("echo 'sbatch: fatal: Could not establish a configuration source' >&2; exit 1");
  expect(await hasSlurm()).toBe(false);
  fake("echo slurm 22.05");
  expect(await hasSlurm()).toBe(true);
});

it.each([
  [["--control", "llama-server --api-key opensesame"], []],
  [["--command=HF_TOKEN=opensesame vllm serve a/b"], []],
  [["--extra-body", '{"api_key":"opensesame"}'], []],
  [[], ["--export=ALL,HF_TOKEN=opensesame"]],
])("stores no key from %j %j", async (args, sbatch) => {
  const [cwd, hidden] = [scratchDir(), (word) => word.replace("opensesame", "$KEY")];
  const submit = (words) =>
    submitBatch(
      join(cwd, "batch"),
      { cwd, tasks: [{ name: "a", args: ["true", ...words(args)] }] },
      { ...SHELL, sbatch: words(sbatch) },
    );
  await expect(submit((words) => words)).rejects.toThrow("spell out a key");
  expect(existsSync(join(cwd, "batch"))).toBe(false);
  expect((await submit((words) => words.map(hidden))).tasks).toHaveLength(1);
});
