import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withServer } from "@lanegate/endpoint";
import { spawnGuarded } from "@lanegate/host";
import { describe, expect, it } from "vitest";
import { CLI, cliEnv, lanegate } from "#testing/cli";
import { demoModel, describeWithLlama, llamaCommand } from "#testing/llama";
import { STAND_IN_KEY, standIn } from "#testing/localmaxxing";
import { describeWithShared, sharedPath } from "#testing/needs";
import { scratchDir } from "#testing/scratch";

const RUN = {
  ...{ hfId: "example/Model-8B", engineName: "vllm", quantization: "INT4", tokSOut: 33.5, ttftMs: 80 },
  hardware: { hwClass: "DISCRETE_GPU", gpuName: "Intel Arc Pro B70", vramGb: 32 },
};

function user(run: object = RUN) {
  const cwd = scratchDir();
  writeFileSync(join(cwd, "run.json"), JSON.stringify(run, null, 2));
  const env = { LMX_API_KEY: STAND_IN_KEY, XDG_STATE_HOME: join(cwd, "state") };
  return { cwd, env, run: (...args: string[]) => lanegate(args, { cwd, env }) };
}
const submit = (url: string, file = "run.json") => ["record", "submit", file, "--api-url", url];

describe("record check", () => {
  it("gives file, line and path of a fault", async () => {
    const result = await user({ ...RUN, hardware: { ...RUN.hardware, vramGb: "32" } }).run(
      "record",
      "check",
      "run.json",
    );
    expect(result).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("run.json:10: hardware.vramGb: expected number"),
    });
  });
});

describe("record standing", () => {
  it("prints a baseline, and is undecided if a row could not be read", async () => {
    const row = { id: "old", tokSOut: 30, model: { hfId: RUN.hfId }, engine: RUN, hardware: RUN.hardware };
    const [service, { run }] = [await standIn({ leaderboard: [row] }), user()];
    const category = ["--model", RUN.hfId, "--quantization", "int4", "--gpu-name", "Arc Pro B70"];
    const standing = () => run("record", "standing", "--api-url", service.url, ...category);
    expect(await standing()).toMatchObject({ code: 0, stdout: expect.stringContaining("tokens_per_second: 30\n") });
    service.leaderboard.push({ ...row, id: "" });
    expect((await standing()).code).toBe(3);
  });
});

describe("record submit", () => {
  it("shows what will be public, and posts only with --yes", async () => {
    const [service, { run }] = [await standIn(), user({ ...RUN, link: "x" })];
    const preview = await run(...submit(service.url));
    expect([preview.code, service.runs.length]).toEqual([1, 0]);
    expect(preview.stderr).toMatch(/"tokSOut": 33.5.*Dropped by the service: link/s);
    const posted = await run(...submit(service.url), "--yes", "--json");
    expect(JSON.parse(posted.stdout)).toMatchObject({ verdict: "pass", run: { id: service.runs[0]?.id } });
    expect(JSON.stringify([preview, posted])).not.toContain(STAND_IN_KEY);
  });

  it("makes one record from two processes at once", async () => {
    const [service, { run }] = [await standIn({ delayMs: 1500 }), user()];
    const results = await Promise.all([1, 2].map(() => run(...submit(service.url), "--yes")));
    expect([results.map(({ code }) => code), service.runs.length]).toEqual([[0, 0], 1]);
  });

  it.each([
    ["store-hang", 0, 1],
    ["hang", 3, 0],
  ] as const)("after a kill during %s, looks before it posts", async (fault, code, runs) => {
    const [service, { cwd, env, run }] = [await standIn({ faults: [fault] }), user()];
    const first = await spawnGuarded([process.execPath, CLI, ...submit(service.url), "--yes"], {
      cwd,
      env: cliEnv(env),
      stdio: "ignore",
    });
    await expect.poll(() => service.faults, { timeout: 120_000 }).toEqual([]);
    first.child.kill("SIGKILL");
    await first.exited;
    expect([(await run(...submit(service.url), "--yes")).code, service.runs.length]).toEqual([code, runs]);
    expect([(await run(...submit(service.url), "--yes", "--settle-seconds", "0")).code, service.runs.length]).toEqual([
      0, 1,
    ]);
  });
});

describeWithShared("the service's canonical prompts", () => {
  describeWithLlama("on llama-server", () => {
    it("give a bench result whose record earns the badge", async () => {
      const prompts = JSON.parse(
        readFileSync(sharedPath("corpus/localmaxxing/canonical-prompts.json"), "utf8"),
      ).canonicalPrompts;
      const [service, { run }] = [await standIn({ prompts }), user()];
      const command = llamaCommand(await demoModel({ idleLayers: 6 }), "{port}");
      const bench = await withServer({ command }, {}, ({ client }) =>
        run(
          "endpoint",
          "bench",
          "--url",
          `${client.url}/v1`,
          "--canonical",
          "code-v1",
          "--api-url",
          service.url,
          "--out",
          "out",
        ),
      );
      expect(bench.code, bench.stdout + bench.stderr).toBe(0);

      const built = await run(
        "record",
        "build",
        "out",
        "--devices",
        "cpu",
        "--command",
        "llama-server --api-key hunter2",
        "--json",
      );
      expect(JSON.parse(built.stdout)).toMatchObject({
        badge_lacks: [],
        payload: {
          notes: expect.stringContaining("endpoint bench"),
          engineFlags: { commandSnippet: "llama-server --api-key REDACTED" },
        },
      });
      expect((await run(...submit(service.url, "out/submission.json"), "--yes")).code).toBe(0);
      expect(service.runs).toMatchObject([{ verifiedRun: true }]);
    });
  });
});
