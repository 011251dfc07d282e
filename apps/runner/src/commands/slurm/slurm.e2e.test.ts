import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { shellWord } from "@lanegate/core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { json } from "#testing/cli";
import { demoModel, llamaCommand } from "#testing/llama";
import { describeNeeding } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { type Cluster, describeWithSlurm, NODES, startCluster } from "#testing/slurm";

const AWKWARD = `a b'c"d $(touch ran) \`touch ran\` $HOME %j%%\n#SBATCH --hold`;
const PATIENCE = { timeout: 120_000, interval: 200 };
// While `hold` exists, the server waits: in the rehearsal, or once the packet is spent.
const LAUNCHER = `while [ -e hold ] && grep -q "$(cat hold)" c.lanegate/journal.jsonl; do touch held; sleep 0.2; done
exec "$@"`;

describeWithSlurm("slurm, on a real cluster of two nodes", () => {
  let cluster: Cluster;
  let model: string;
  beforeAll(async () => {
    [cluster, model] = await Promise.all([startCluster(), demoModel()]);
  });
  afterAll(() => cluster?.stop());

  /** A campaign in a folder of its own, whose server waits once the journal shows `holdAt`. */
  function lane(holdAt, name = "lane") {
    const cwd = join(scratchDir(), name);
    mkdirSync(cwd);
    writeFileSync(join(cwd, "launch.sh"), LAUNCHER);
    copyFileSync(model, join(cwd, "demo.gguf"));
    const command = ["sh", "launch.sh", ...llamaCommand("demo.gguf", "{port}", "--parallel", "1", "--metrics")];
    const kv = { server: { command }, answers: "control", branches: 1 };
    writeFileSync(
      join(cwd, "c.json"),
      JSON.stringify({ lane: "cache", profile: "quick", devices: "cpu", consume: "at-start", kv }),
    );
    if (holdAt) writeFileSync(join(cwd, "hold"), holdAt);
    const where = { cwd, env: { ...cluster.env, XDG_STATE_HOME: scratchDir() } };
    const slurm = (...args) => json(["slurm", ...args], where);
    return {
      cwd,
      slurm,
      release: () => rmSync(join(cwd, "hold")),
      spendings: () => readFileSync(join(cwd, "c.lanegate/journal.jsonl"), "utf8").split('"consumed"').length - 1,
      async submitAndHold(...flags) {
        const { tasks } = await slurm("submit", "--out", "batch", ...flags, "c.json");
        await expect.poll(() => existsSync(join(cwd, "held")), PATIENCE).toBe(true);
        return tasks[0].job_id;
      },
    };
  }
  const startAtOnce = async (job) => {
    await expect.poll(() => cluster.run("squeue", "-h", "-r", "-j", job, "-o", "%T"), PATIENCE).toBe("PENDING");
    // A node refuses to start a job in the second in which it killed it.
    await sleep(1100);
    cluster.run("scontrol", "update", `JobId=${job}`, "StartTime=now");
  };

  // The controller looks at time limits twice a minute, so this job waits on n2 while the next tests use n1.
  let late: ReturnType<typeof lane>;
  it("passes the partition, GPUs and time through", async () => {
    late = lane("consumed");
    const job = await late.submitAndHold(
      "--partition",
      "second",
      "--gpus",
      "1",
      "--time",
      "7",
      "--sbatch=--comment=$a 'b",
    );
    const shown = cluster.run("scontrol", "show", "job", job);
    for (const fact of ["Partition=second", "TimeLimit=00:07:00", "gpu:1", "Comment=$a 'b"])
      expect(shown).toContain(fact);
    expect(await late.slurm("submit", "--out", "batch", "c.json")).toMatchObject({
      code: 1,
      error: { code: "batch_active" },
    });
    cluster.run("scontrol", "update", `JobId=${job}`, "EndTime=now+1");
  });

  it("cancels before the packet is spent, and finishes when submitted again, with users' text kept as text", async () => {
    const { cwd, slurm, submitAndHold, release, spendings } = lane("started", AWKWARD);
    await submitAndHold();
    expect((await slurm("cancel", "batch")).tasks[0].state).toBe("cancelled");
    expect(await slurm("collect", "batch")).toMatchObject({
      code: 3,
      tasks: [{ state: "cancelled", packet_spent: false }],
    });
    const logs = readdirSync(join(cwd, "batch/submissions")).filter((name) => name.endsWith(".log"));
    expect(readFileSync(join(cwd, "batch/submissions", logs[0]), "utf8")).toContain("CANCELLED AT");

    release();
    const result = await slurm("submit", "--out", "batch", "--wait", "c.json");
    expect(result).toMatchObject({ code: 0, verdict: "pass", tasks: [{ state: "finished", packet_spent: true }] });
    expect(result.tasks[0].restarts).toEqual(["stopped on n1, then submitted again"]);
    const again = await slurm("submit", "--local", "c.json");
    expect(again).toMatchObject({
      code: 3,
      tasks: [{ state: "error", headline: expect.stringContaining("before this batch") }],
    });
    expect(spendings()).toBe(1);
    expect(existsSync(join(cwd, "ran"))).toBe(false);
  });

  it("does not spend a packet again in a requeued job", async () => {
    const { slurm, submitAndHold, release, spendings } = lane("consumed");
    const job = await submitAndHold("--sbatch=--nodelist=n1");
    cluster.run("scontrol", "requeue", job);
    await startAtOnce(job);
    release();
    const { code, tasks } = await slurm("collect", "batch", "--wait");
    expect(tasks[0]).toMatchObject({
      verdict: "unknown",
      packet_spent: true,
      restarts: ["stopped on n1, then requeued"],
    });
    expect([code, spendings()]).toEqual([3, 1]);
  });

  it("classifies a time-out, from the job's output too once Slurm has forgotten it", async () => {
    const timedOut = { code: 3, tasks: [{ state: "timed_out", host: "n2", packet_spent: true }] };
    expect(await late.slurm("collect", "batch", "--wait")).toMatchObject(timedOut);
    const kept = join(late.cwd, "batch/submissions");
    for (const name of readdirSync(kept)) if (name.endsWith(".state")) rmSync(join(kept, name));
    const withoutSlurm = { cwd: late.cwd, env: { PATH: "", XDG_STATE_HOME: scratchDir() } };
    expect(await json(["slurm", "collect", "batch"], withoutSlurm)).toMatchObject(timedOut);
    await late.slurm("submit", "--out", "batch", "--wait", "c.json");
    expect(late.spendings()).toBe(1);
  });

  it.each([
    ["started", "pass", /reused|restor/],
    ["consumed", "unknown", /killed/],
  ])("moves to the other node when one is killed after `%s`", async (holdAt, verdict, headline) => {
    const { cwd, slurm, submitAndHold, release, spendings } = lane(holdAt);
    const job = await submitAndHold();
    const node = cluster.run("squeue", "-h", "-r", "-j", job, "-o", "%N");
    await cluster.killNode(node);
    release();
    await startAtOnce(job);
    const { tasks, html } = await slurm("collect", "batch", "--wait");
    expect(tasks[0]).toMatchObject({
      verdict,
      host: NODES.find((each) => each !== node),
      headline: expect.stringMatching(headline),
    });
    expect(readFileSync(html, "utf8")).toContain(`lost with its node or process on ${node}, then requeued`);
    expect(spendings()).toBe(1);
    expect((await json(["verify", "c.json"], { cwd })).verdict).toBe("pass");
    await cluster.startNode(node);
  });

  it("shares a tuning's first look between the nodes, and confirms on one", async () => {
    const { slurm } = lane(undefined, AWKWARD);
    const command = llamaCommand("demo.gguf", "{port}", "--ctx-size", "{ctx}", "--alias", "{name}")
      .map(shellWord)
      .join(" ");
    const axes = ["--axis", "ctx=131072,65536,1024", "--axis", "name=it's $(touch ran)"];
    const tune = [
      "endpoint",
      "tune",
      "--command",
      command,
      ...axes,
      "--goal",
      "memory",
      "--quality",
      "off",
      "--prompt",
      "64",
      "--output",
      "4",
    ];
    const { code, tasks, result, markdown, dir } = await slurm("submit", "--parts", "2", "--wait", "--", ...tune);
    expect([code, result.chosen]).toEqual([0, { ctx: 1024, name: "it's $(touch ran)" }]);
    expect(
      tasks
        .slice(0, 2)
        .map(({ host }) => host)
        .sort(),
    ).toEqual(NODES);
    const folder = join(dir, "results/measurements");
    const visits = readdirSync(folder).map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
    const hostsOf = (wanted) => [...new Set(visits.filter(wanted).map(({ host }) => host))].sort();
    expect(hostsOf(({ setting }) => setting.ctx === 131072)).toEqual(NODES);
    expect(hostsOf(({ phase }) => phase === "confirm")).toEqual([tasks[2].host]);
    expect(readFileSync(markdown, "utf8")).toMatch(/## Settings.*## Jobs/s);
  });

  describeNeeding("LANEGATE_PYTHON", process.env.LANEGATE_PYTHON !== undefined, "with PyTorch", () => {
    it("judges a suite as an array, and merges its items", async () => {
      const { cwd, slurm } = lane();
      const kernels = { right: "x + x", wrong: "x * 3" };
      mkdirSync(join(cwd, "suite"));
      writeFileSync(
        join(cwd, "suite/twice.py"),
        "import torch\ndef inputs():\n    return dict(x=torch.randn(64))\ndef reference(x):\n    return x * 2\n",
      );
      for (const [name, body] of Object.entries(kernels))
        writeFileSync(join(cwd, `suite/twice_${name}.py`), `def kernel(x):\n    return ${body}\n`);
      const { code, tasks, result } = await slurm("submit", "--wait", "--", "kernel", "suite", "suite", "--untimed");
      expect(tasks.map(({ verdict }) => verdict)).toEqual(["pass", "fail"]);
      expect([code, result.share_right]).toEqual([1, 0.5]);
    });
  });

  it("names what sbatch refuses, and submits nothing", async () => {
    const { slurm } = lane();
    const { code, error } = await slurm("submit", "--out", "batch", "--partition", "nowhere", "c.json");
    expect([code, error.message]).toEqual([2, expect.stringContaining("invalid partition")]);
    expect((await slurm("status", "batch")).submissions).toEqual([]);
  });
});
