import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { CLI, cliEnv, json, lanegate } from "#testing/cli";
import { isRunning } from "#testing/processes";
import { scratchDir } from "#testing/scratch";
import { scriptedServer } from "#testing/scripted-server";

const SMALL = "--prompt 40 --output 8 --repeats 1 --quality-tokens 4 --quality-depth 100".split(" ");

function compare(control: string, candidate: string, ...flags: string[]) {
  const out = scratchDir();
  const servers = ["--control", scriptedServer(control), "--candidate", scriptedServer(candidate)];
  return { out, args: ["endpoint", "compare", ...servers, "--out", out, ...SMALL, ...flags] };
}

const textsIn = (dir: string) =>
  readdirSync(dir)
    .map((name) => readFileSync(join(dir, name), "utf8"))
    .join("\n");

function expectNoneLeft(dir: string): void {
  const pids = [...textsIn(dir).matchAll(/^pid (\d+)$/gm)].map(([, pid]) => pid);
  expect(pids.length).toBeGreaterThan(0);
  expect(pids.filter(isRunning)).toEqual([]);
}

it("measures every load, fails on drift, and reports flags and curves but no key", async () => {
  const key = "--api-key Zq81xkPw0v";
  const { out, args } = compare(
    `--tokenMs 2 ${key}`,
    `--tokenMs 2 --lean 0.4 ${key}`,
    "--depth=0,100",
    "--users=1,2",
    "--rounds=3",
    '--extra-body={"api_key":"Yb27mmQr5t"}',
  );
  const result = await json(args);
  expect(result).toMatchObject({
    code: 1,
    rounds: 3,
    quality: { level: "different" },
    differences: [{ setting: "--lean", control: null, candidate: "0.4" }],
    builds: { control: { engine: "vllm", version: "0.1" } },
  });
  const { plan, observations } = JSON.parse(readFileSync(join(out, "compare.json"), "utf8"));
  expect(observations.turns.map(({ arm }) => arm[1]).join("")).toBe("oaaooa");
  for (const [at, { prompt, depth, users }] of plan.points.entries()) {
    const { requests } = observations.turns[1].samples[at].waves[0];
    expect(requests.map((request) => request.prompt_tokens)).toEqual(
      Array(users).fill(expect.closeTo(depth + prompt, -1)),
    );
  }
  expect(await json(["report", out])).toMatchObject({ verdict: "fail", reason: result.headline });
  const page = readFileSync(join(out, "report.md"), "utf8");
  for (const text of ["`--lean`", "Decode over context depth", "Total throughput over users", "Then the candidate"])
    expect(page).toContain(text);
  expect(textsIn(out)).not.toMatch(/Zq81xkPw0v|Yb27mmQr5t/);
  expect(textsIn(out)).toContain("asked with [redacted]");
  expectNoneLeft(out);
});

it.each([
  ["", "--fault die --after 1", 1, /^FAIL +the candidate died \(exit code 9\)/],
  ["", "--fault memory --after 1", 1, /^FAIL +the candidate ran out of memory: CUDA error/],
  ["", "--fault stall --after 1", 1, /^FAIL +the candidate stalled/],
  ["", "--no-such-flag", 1, /^FAIL +the candidate did not start/],
  ["", "--fault deaf", 1, /^FAIL +the candidate did not start: .* not ready/],
  ["--fault die --after 1", "", 3, /^UNKNOWN +the control died/],
])("names what became of `%s` and `%s`", async (control, candidate, code, line) => {
  const { out, args } = compare(control, candidate, "--quality", "off", "--timeout", "4", "--ready-timeout", "5s");
  expect(await lanegate(args)).toMatchObject({ code, stdout: expect.stringMatching(line) });
  expectNoneLeft(out);
});

it("keeps what it measured when it is interrupted", async () => {
  const { out, args } = compare("--tokenMs 20", "--tokenMs 20", "--quality", "off", "--margin", "0", "--rounds", "99");
  const child = spawn(process.execPath, [CLI, ...args], { env: cliEnv(), stdio: "ignore" });
  const stored = () => (existsSync(join(out, "compare.json")) ? textsIn(out) : "");
  await expect.poll(stored, { timeout: 60_000 }).toContain('"round":1');
  child.kill("SIGINT");
  expect((await once(child, "exit"))[0]).toBe(3);
  expect(readFileSync(join(out, "report.md"), "utf8")).toMatch(/interrupted after \d rounds?.*decode, tok\/s \| \d/s);
  expectNoneLeft(out);
});

it.each([
  [["--goal", "speed"], /goal.*prefill/],
  [["--users", ","], /whole number/],
  [["--prompt", "4,096"], /write 4096/],
  [["--candidate", "llama-server -m no.gguf"], /the candidate: .*no\.gguf does not exist/],
])("refuses %j before it starts anything", async (flags, message) => {
  const { out, args } = compare("", "", ...flags);
  expect(await lanegate(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(readdirSync(out)).toEqual([]);
});
