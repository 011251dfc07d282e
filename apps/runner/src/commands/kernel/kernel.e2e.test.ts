import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { lanegate } from "#testing/cli";
import { REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";

const EXAMPLES = join(REPO_ROOT, "apps/runner/examples");
const SMALL = "--tokens 3 --topk 4 --hidden 70 --epochs 16";
const env = { XDG_CACHE_HOME: scratchDir() };

function folder() {
  const cwd = scratchDir();
  cpSync(join(EXAMPLES, "own-kernel"), cwd, { recursive: true });
  return { cwd, run: (line: string) => lanegate(line.split(" "), { cwd, env }) };
}

describe("the kernel commands", () => {
  it.each(["sharded-gather", "gather-finalize", "own-kernel"])(
    "check the example %s, which is at most 25 lines",
    async (name) => {
      const file = join(EXAMPLES, name, "campaign.yaml");
      expect(readFileSync(file, "utf8").trimEnd().split("\n").length).toBeLessThanOrEqual(25);
      const { code, stdout } = await lanegate(["kernel", "check", file, ...SMALL.split(" ")], { env });
      expect([code, stdout]).toEqual([0, expect.stringMatching(/^PASS .* is exact on 16 epochs/)]);
    },
  );

  it("check a file on the user's corpus, and diagnose a wrong one with exit code 1", async () => {
    const { cwd, run } = folder();
    await run(`fixtures generate --out corpus ${SMALL}`);
    const right = await run("kernel check --backend cpu --kernel gather.c --fixtures corpus --json");
    expect([right.code, JSON.parse(right.stdout)]).toMatchObject([0, { verdict: "pass", gates: expect.any(Array) }]);
    writeFileSync(
      join(cwd, "wrong.c"),
      readFileSync(join(cwd, "gather.c"), "utf8").replace(" + 0x7FFF + (bits >> 16 & 1)", ""),
    );
    const wrong = await run("kernel check --kernel wrong.c --fixtures corpus");
    expect([wrong.code, wrong.stdout]).toEqual([
      1,
      expect.stringMatching(/epoch \d+, token \d+, column \d+.*consistent with .*trunc/s),
    ]);
  });

  it("print the winner of a sweep with all that decided it, as a section that a campaign takes", async () => {
    const { cwd, run } = folder();
    const sweep = "--kernel gather.c --param TILE=0x,8 --flags=-O2 --control tuned --threads 1 --calls 2";
    const { code, stdout } = await run(`kernel tune ${sweep} --blocks 2 --cycles 1 ${SMALL}`);
    const pasted = stdout.slice(stdout.indexOf("# For"));
    expect([code, parse(pasted).kernel]).toEqual([
      0,
      {
        candidate: { kernel: "gather.c", defines: { TILE: 8 }, flags: ["-O2"] },
        control: { kernel: "tuned" },
        threads: 1,
        corpus: { tokens: 3, topk: 4, hidden: 70, epochs: 16 },
        timing: { calls: 2 },
        nan: "class",
      },
    ]);
    writeFileSync(join(cwd, "pasted.yaml"), `lane: pasted\n${pasted}`);
    expect((await run("validate pasted.yaml")).code).toBe(0);
  });

  it("take a flag's paths from here, and print them as the campaign would write them", async () => {
    const { cwd, run } = folder();
    await run(`fixtures generate --out corpus ${SMALL}`);
    mkdirSync(join(cwd, "lane"));
    const kernel = { candidate: "tuned", tune: { vector_bits: [128] }, min_wins: 30, min_saving: "1ms" };
    writeFileSync(join(cwd, "lane/c.json"), JSON.stringify({ lane: "l", kernel }));
    const flags = "--kernel gather.c --fixtures corpus --param TILE=8 --blocks 2 --cycles 1 --json";
    expect(parse(JSON.parse((await run(`kernel tune lane/c.json ${flags}`)).stdout).yaml).kernel).toEqual({
      candidate: { kernel: "../gather.c", defines: { TILE: 8 } },
      corpus: { dir: "../corpus" },
      min_wins: 30,
      min_saving: "1ms",
    });
  });

  it.each([
    ["check", "name the kernel"],
    ["check gather.c", "is not a campaign file"],
    ["check --kernel sharded --backend metal", "--backend: "],
    ["check --kernel sharded --set timing.blokcs=3", "did you mean `blocks`?"],
    ["check --kernel sharded --fixtures nowhere", "nowhere"],
    ["tune --kernel gather.c --param TILE", "expected NAME=VALUE"],
  ])("refuse `%s` with exit code 2", async (line, cause) => {
    const { code, stderr } = await folder().run(`kernel ${line}`);
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
  });
});

it("binds a campaign to its source and corpus, discloses the benchmark, and verifies without the corpus", async () => {
  const { cwd, run } = folder();
  const kernel = {
    candidate: "gather.c",
    corpus: { tokens: 3, topk: 4, hidden: 70, epochs: 16 },
    timing: { calls: 2 },
    min_saving: "1s",
  };
  writeFileSync(
    join(cwd, "c.json"),
    JSON.stringify({ lane: "l", profile: "quick", preflight: { idle: "0s" }, kernel }),
  );
  expect((await run("kernel bench c.json --blocks 2")).stdout).toMatch(
    /^[\d.]+x the speed of control.*warm cache.*cold cache.*launch floor/s,
  );
  for (const step of ["prepare", "freeze"]) expect((await run(`${step} c.json --dir work`)).code).toBe(0);

  const corpus = join(
    cwd,
    "work/cache",
    String(readdirSync(join(cwd, "work/cache")).find((name) => name.startsWith("corpus-"))),
  );
  const weights = String(readdirSync(corpus).find((name) => name.startsWith("weights")));
  for (const [path, name] of [
    [join(cwd, "gather.c"), "candidate source gather.c"],
    [join(corpus, weights), weights],
  ] as const) {
    const original = readFileSync(path);
    appendFileSync(path, "x");
    const { code, stdout, stderr } = await run("run c.json --dir work");
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(name)]);
    writeFileSync(path, original);
  }

  rmSync(corpus, { recursive: true });
  const { code, stdout } = await run("run c.json --dir work");
  expect([code, stdout]).toEqual([1, expect.stringMatching(/x the speed of control.*disclosed.*bench/s)]);
  rmSync(corpus, { recursive: true });
  expect((await run("verify work")).code).toBe(0);
});
