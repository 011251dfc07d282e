import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@lanegate/endpoint";
import { validateValue } from "@lanegate/schema";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import {
  judgeKv,
  judgeKvRehearsal,
  type KvOptions,
  type KvSettings,
  planKv,
  readKvEvidence,
  rehearseKv,
  runKv,
} from "./index.js";
import { BYTES_PER_TOKEN } from "./testing/dialects.js";
import { POOL_TOKENS, type StandIn, type StandInOptions, startStandIn } from "./testing/stand-in.js";
import { gateIn, verdictsOf } from "./testing/verdicts.js";

const settingsFor = ({ logPath }: StandIn, more: KvSettings = {}): KvSettings => ({
  server_log: logPath,
  quiet_ms: 0,
  ...more,
});

async function experiment(server: StandInOptions, settings: KvSettings = {}, options: KvOptions = {}) {
  const standIn = await startStandIn(server);
  const outDir = join(scratchDir(), "out");
  const run = await runKv(standIn.url, settingsFor(standIn, settings), { outDir, ...options });
  const judgement = judgeKv(run);
  // However a run ends, what it stored must validate and give the same gates.
  expect(validateValue(JSON.parse(readFileSync(join(outDir, "analysis.json"), "utf8")))).toEqual({
    kind: "KV analysis",
    faults: [],
  });
  expect(judgeKv(await readKvEvidence(outDir))).toEqual(judgement);
  if (judgement.verdict !== "pass") expect(judgement.advice).not.toEqual([]);
  const stored = readdirSync(outDir).map((name) => readFileSync(join(outDir, name), "utf8"));
  const next = judgement.advice.map((advice) => advice.next).join("\n");
  return { standIn, run, outDir, stored: stored.join(""), next, ...judgement };
}

describe("a healthy server", () => {
  it.each([
    ["ninfer", "group"],
    ["ninfer rewritten", "request"],
    ["vllm", "group"],
    ["vllm with LMCache", "group"],
    ["sglang", "request"],
  ] as const)("%s passes, with the restore claimed for the %s", async (dialect, claim) => {
    const found = await experiment({ dialect });
    expect([found.verdict, found.advice]).toEqual(["pass", []]);
    expect(found.run.plan).toMatchObject({ pool_tokens: POOL_TOKENS, branch_order: "together", sized_by: "tokenizer" });
    expect(found.standIn.requests).toHaveLength(10);
    expect(gateIn(found, "host_restore").observed).toMatchObject({ claim });
    expect(gateIn(found, "warm_captured").mandatory).toBe(dialect.startsWith("ninfer"));
  });

  it.each(["ninfer", "ninfer rewritten", "vllm", "sglang"] as const)(
    "%s: one copy of the prefix is counted once",
    async (dialect) => {
      const { run } = await experiment({ dialect });
      expect(run.stages.changed?.main_kv_h2d_bytes).toBe((run.stages.warm?.actual_prompt_sum ?? 0) * BYTES_PER_TOKEN);
      expect(run.stages.changed?.checkpoints_dropped).toBe(dialect === "ninfer" ? 0 : null);
    },
  );

  it("leaves the restore unknown when a connector does not name its tier", async () => {
    const found = await experiment({ dialect: "vllm with another connector" });
    expect(verdictsOf(found)).toMatchObject({ cached_continuation: "pass", host_restore: "unknown" });
  });

  it("judges any other server by usage alone", async () => {
    const found = await experiment({ dialect: "generic" }, { pool_tokens: POOL_TOKENS });
    expect(verdictsOf(found)).toMatchObject({
      pressure: "pass",
      cached_continuation: "pass",
      accounting: "unknown",
      host_restore: "unknown",
    });
    expect([found.verdict, found.run.plan.sized_by]).toEqual(["unknown", "usage"]);
    const settled = await experiment(
      { dialect: "generic" },
      { pool_tokens: POOL_TOKENS, optional_gates: ["accounting", "host_restore"] },
    );
    expect([settled.verdict, settled.decision]).toEqual([
      "pass",
      expect.stringContaining("restore from host memory is not proven"),
    ]);
  });
});

describe("the traffic", () => {
  it.each([
    ["ninfer", "reasoning_content"],
    ["vllm", "reasoning"],
  ] as const)("%s gets its own answer back, with the reasoning in %s", async (dialect, field) => {
    const { standIn } = await experiment({ dialect });
    const [warm] = standIn.requests;
    const branches = standIn.requests.slice(-4);
    for (const { messages } of branches) {
      expect(messages[0]).toEqual(warm?.messages[0]);
      expect(messages[1]).toEqual({
        role: "assistant",
        content: expect.stringMatching(/^\d{8}$/),
        [field]: "private thought",
      });
    }
    expect(new Set(branches.map(({ messages }) => messages[2]?.content)).size).toBe(4);
  });

  it("opens each document with a fresh nonce, before seeded text", async () => {
    const documents = async (seed: number) =>
      (await experiment({ dialect: "vllm" }, { seed })).standIn.requests
        .slice(0, 6)
        .map(({ messages }) => String(messages[0]?.content));
    const [first, again, other] = await Promise.all([7, 7, 8].map(documents));
    expect(new Set([first, again].flat().map((text) => text?.slice(0, 16))).size).toBe(12);
    expect(again?.[0]?.slice(16, 2000)).toBe(first?.[0]?.slice(16, 2000));
    expect(other?.[0]?.slice(16, 2000)).not.toBe(first?.[0]?.slice(16, 2000));
  });

  it.each(["appended", "changed-suffix"] as const)("sizes and marks the %s shape", async (shape) => {
    const found = await experiment(
      { dialect: "ninfer", needsBoundary: true },
      { shape, boundary: "explicit", warm_tokens: 2000 },
    );
    expect(found.verdict).toBe("pass");
    expect(found.run.stages.warm?.actual_prompt_sum).toBeGreaterThan(1980);
    expect(found.run.stages.warm?.actual_prompt_sum).toBeLessThanOrEqual(2000);
    expect(found.standIn.requests.at(-1)?.messages).toHaveLength(shape === "appended" ? 3 : 1);
  });

  it("is only shown by a plan, and refused whole when over the budget or the context", async () => {
    const standIn = await startStandIn({ dialect: "sglang" });
    expect((await planKv(standIn.url)).plan).toMatchObject({
      warm_tokens: 1600,
      pressure_requests: 5,
      total_requests: 10,
    });
    await expect(runKv(standIn.url, { max_requests: 9 })).rejects.toThrow(/10 requests.*--max-requests 9/);
    await expect(runKv(standIn.url, { max_total_tokens: 9000 })).rejects.toMatchObject({ code: "over_budget" });
    await expect(runKv(standIn.url, { warm_tokens: 3900 })).rejects.toThrow(/exceed the context of 4,000/);
    await expect(runKv(standIn.url, { min_cached_tokens: 50_000 })).rejects.toThrow(/cannot be met/);
    await expect(runKv(standIn.url, { extra_body: { n: 8 } })).rejects.toThrow(/^extra_body: must leave/);
    expect(standIn.requests).toEqual([]);
  });

  it("asks for the pool size that it cannot find", async () => {
    const [unknown, ninfer] = await Promise.all([
      startStandIn({ dialect: "generic" }),
      startStandIn({ dialect: "ninfer" }),
    ]);
    await expect(runKv(unknown.url)).rejects.toThrow(/--pool-tokens/);
    await expect(runKv(ninfer.url)).rejects.toThrow(/--server-log/);
  });

  it("adds pressure when the planned prompts fall short, but never past the budget", async () => {
    const short = { pressure_ratio: 1.001 };
    const topped = await experiment({ dialect: "vllm" }, short);
    expect([topped.verdict, topped.run.stages.pressure?.sent.length]).toEqual(["pass", 6]);
    const capped = await experiment({ dialect: "vllm" }, { ...short, max_requests: 10 });
    expect([verdictsOf(capped).pressure, capped.standIn.requests.length]).toEqual(["fail", 10]);
  });

  it("adds up replicas' pools and counters, and gives other hosts no key", async () => {
    const [front, replica] = await Promise.all([startStandIn({ dialect: "vllm" }), startStandIn({ dialect: "vllm" })]);
    const client = createClient(front.url, { env: { LANEGATE_API_KEY: "secret-key" } });
    const settings = { metrics_urls: [front.url, `${replica.url}/metrics`], quiet_ms: 0 };
    const run = await runKv(client, settings, { afterStage: (name) => void (name === "warm" && replica.intrude()) });
    expect(run.plan.pool_tokens).toBe(2 * POOL_TOKENS);
    expect(gateIn(judgeKv(run), "accounting").reason).toMatch(/^pressure: foreign traffic/);
    expect([new Set(front.authorizations), new Set(replica.authorizations)]).toEqual([
      new Set(["Bearer secret-key"]),
      new Set([undefined]),
    ]);
  });
});

describe("a no, with its why and next step", () => {
  it("stops after one request when NInfer captures nothing", async () => {
    const found = await experiment({ dialect: "ninfer", needsBoundary: true });
    expect(verdictsOf(found)).toMatchObject({ warm_captured: "fail", pressure: "unknown", host_restore: "unknown" });
    expect([found.verdict, found.standIn.requests.length]).toEqual(["fail", 1]);
    expect(found.advice.map(({ next }) => next)).toEqual([expect.stringContaining("--boundary explicit")]);
  });

  it.each([
    ["ninfer", "--host-kv-mib"],
    ["ninfer rewritten", "--host-context-mib"],
    ["vllm", "--kv-offloading-size"],
    ["sglang", "--enable-hierarchical-cache"],
  ] as const)("%s with no host tier names %s", async (dialect, flag) => {
    const found = await experiment({ dialect, hostTier: false });
    expect(verdictsOf(found)).toMatchObject({ accounting: "pass", cached_continuation: "fail", host_restore: "fail" });
    expect(found.next).toContain(flag);
  });

  it("says when the pressure was under the pool, and does not take a device hit for a restore", async () => {
    const found = await experiment({ dialect: "sglang" }, { pressure_ratio: 0.3 });
    expect(verdictsOf(found)).toMatchObject({ pressure: "fail", cached_continuation: "pass", host_restore: "fail" });
    expect(found.advice[0]?.id).toBe("pressure_under_pool");
  });

  it("says when the template rewrote the history", async () => {
    const found = await experiment({ dialect: "vllm", rewritesHistory: true });
    expect(found.advice.map(({ id }) => id)).toEqual(["history_rewritten"]);
  });

  it("names the missing reporting flag, and does not take silence for a miss", async () => {
    const found = await experiment({ dialect: "vllm", reportsCached: false });
    expect([found.verdict, verdictsOf(found).cached_continuation]).toEqual(["unknown", "unknown"]);
    expect(found.next).toContain("--enable-prompt-tokens-details");
    expect((await experiment({ dialect: "sglang", reportsCached: false })).verdict).toBe("pass");
  });

  it.each(["nonce", "control"] as const)("catches a damaged restore by %s", async (answers) => {
    const found = await experiment({ dialect: "sglang", damagesRestores: true }, { answers });
    expect(gateIn(found, "functional")).toMatchObject({ verdict: "fail", observed: { mode: answers } });
    expect(found.advice.map(({ id }) => id)).toEqual(["wrong_after_reuse"]);
  });

  it("forgives a branch that parts from its control only at a near tie", async () => {
    const { run } = await experiment({ dialect: "sglang", damagesRestores: true }, { answers: "control" });
    const verdictAt = (control_margin: number) => {
      for (const receipt of run.stages.changed?.sent ?? []) Object.assign(receipt, { control_margin });
      return gateIn(judgeKv(run), "functional");
    };
    expect(verdictAt(0.1)).toMatchObject({ verdict: "pass", observed: { equal: 0, tied: 4 } });
    expect(verdictAt(0.3).verdict).toBe("fail");
  });

  it.each(["ninfer", "vllm", "sglang"] as const)("%s: detects another client, and a restart", async (dialect) => {
    const crowded = await experiment({ dialect, onRequest: (number, standIn) => number === 8 && standIn.intrude() });
    expect(verdictsOf(crowded)).toMatchObject({
      accounting: "fail",
      host_restore: dialect === "sglang" ? "pass" : "unknown",
    });
    expect(crowded.advice.map(({ id }) => id)).toEqual(["foreign_traffic"]);
    const restarted = await experiment({ dialect, onRequest: (number, standIn) => number === 8 && standIn.restart() });
    expect(gateIn(restarted, "accounting")).toMatchObject({ verdict: "fail", reason: "changed: the server restarted" });
  });

  it("does not call a log with unreadable lines clean", async () => {
    const found = await experiment({
      dialect: "ninfer",
      onRequest: (number, { logPath }) => number === 3 && appendFileSync(logPath, "{torn\n"),
    });
    expect(gateIn(found, "accounting")).toMatchObject({
      verdict: "unknown",
      reason: "1 line of the log could not be read",
    });
  });

  it("never repeats a failed request", async () => {
    const found = await experiment({ dialect: "vllm", onRequest: (number) => number === 3 && "queue timeout" });
    expect(found.standIn.requests).toHaveLength(3);
    expect(verdictsOf(found)).toMatchObject({ functional: "fail", accounting: "pass", pressure: "unknown" });
    expect(gateIn(found, "functional").reason).toMatch(/pressure-2.*queue timeout/);
  });
});

describe("the evidence", () => {
  it("holds hashes in place of text, unless asked", async () => {
    const hashed = await experiment({
      dialect: "ninfer rewritten",
      onRequest: (number, standIn) => number === 2 && standIn.restart(),
    });
    expect(hashed.stored).not.toMatch(/private thought|The code is|31337\]|key-in-argv/);
    expect((await experiment({ dialect: "ninfer" }, { keep_text: true })).stored).toContain("private thought");
  });

  it("is never overwritten, and a changed file is named", async () => {
    const { outDir, standIn } = await experiment({ dialect: "vllm" });
    await expect(runKv(standIn.url, {}, { outDir })).rejects.toMatchObject({ code: "out_dir_used" });
    appendFileSync(join(outDir, "changed-metrics-1.prom"), "\n");
    await expect(readKvEvidence(outDir)).rejects.toThrow(/changed-metrics-1.prom/);
  });

  it("does not replace a file of the user's that has a stage's name", async () => {
    const standIn = await startStandIn({ dialect: "vllm" });
    const own = join(scratchDir(), "warm.json");
    writeFileSync(own, "mine");
    await expect(runKv(standIn.url, {}, { outDir: join(own, "..") })).rejects.toThrow(/already holds warm\.json/);
    await expect(runKv(standIn.url, {}, { outDir: own })).rejects.toThrow(/is not a folder/);
    expect([readFileSync(own, "utf8"), standIn.requests]).toEqual(["mine", []]);
  });

  it("is written for an interrupted run", async () => {
    const controller = new AbortController();
    const standIn = await startStandIn({
      dialect: "vllm",
      onRequest: (number) => number === 3 && controller.abort(new Error("stop")),
    });
    const outDir = scratchDir();
    await expect(runKv(standIn.url, { quiet_ms: 0 }, { outDir, signal: controller.signal })).rejects.toThrow("stop");
    const judgement = judgeKv(await readKvEvidence(outDir));
    expect([judgement.verdict, judgement.advice[0]?.id]).toEqual(["unknown", "interrupted"]);
  });
});

describe("the memory gate", () => {
  const VERSIONS = {
    2: { max: "1073741824", current: "4096", "swap.current": "0", events: "low 0\nhigh 0\nmax 0\noom 0\noom_kill 0\n" },
    1: {
      limit_in_bytes: "1073741824",
      usage_in_bytes: "4096",
      failcnt: "0",
      oom_control: "oom_kill_disable 1\noom_kill 0\n",
      stat: "swap 0\n",
    },
  };

  it.each([
    [2, {}, "pass"],
    [2, { events: "max 3\noom 0\n" }, "fail"],
    [2, { "swap.current": "8192" }, "fail"],
    [1, {}, "pass"],
    [1, { failcnt: "2" }, "fail"],
    [1, { oom_control: "oom_kill 1\n" }, "fail"],
  ] as const)("reads cgroup v%i, changed by %o: %s", async (version, changes, verdict) => {
    const cgroup = join(scratchDir(), "server.scope");
    mkdirSync(cgroup);
    const write = (files: object): void => {
      for (const [name, text] of Object.entries(files)) writeFileSync(join(cgroup, `memory.${name}`), text);
    };
    write(VERSIONS[version]);
    const found = await experiment({ dialect: "vllm", onRequest: () => write(changes) }, { cgroup });
    expect(gateIn(found, "memory")).toMatchObject({ verdict, mandatory: true, observed: { limit_bytes: 2 ** 30 } });
    expect(found.verdict).toBe(verdict);
  });

  it("refuses a cgroup that is not there before sending anything", async () => {
    await expect(experiment({ dialect: "vllm" }, { cgroup: scratchDir() })).rejects.toMatchObject({
      code: "bad_cgroup",
    });
  });
});

describe("a rehearsal", () => {
  it("sends one tiny request, and passes only if a run could", async () => {
    const standIn = await startStandIn({ dialect: "ninfer" });
    const run = await rehearseKv(standIn.url, settingsFor(standIn));
    expect([judgeKvRehearsal(run).verdict, standIn.requests.length]).toEqual(["pass", 1]);
    expect(run.stages.warm?.actual_prompt_sum).toBeLessThan(200);
    const blind = judgeKvRehearsal(await rehearseKv(standIn.url, { pool_tokens: POOL_TOKENS }));
    expect([blind.verdict, blind.advice[0]?.next]).toEqual(["unknown", expect.stringContaining("--request-log-jsonl")]);
  });
});

describe("the tier and the cause", () => {
  const pool = { pool_tokens: POOL_TOKENS };

  it("is not the host where a disk served the prefix, though bytes moved", async () => {
    const found = await experiment({ dialect: "vllm with a disk tier" });
    expect(gateIn(found, "host_restore")).toMatchObject({
      verdict: "fail",
      reason: expect.stringContaining("only 16"),
    });
    expect(found.advice.map(({ id }) => id)).toEqual(["host_tier_too_small"]);
  });

  it("is the host with vLLM's simple connector", async () => {
    const found = await experiment({ dialect: "vllm with its simple connector" });
    expect([found.verdict, found.run.server.host_tier]).toEqual(["pass", true]);
  });

  it("is the model's memory, not the host tier's size, where a restored prefix was thrown away", async () => {
    expect((await experiment({ dialect: "llama-server" }, pool)).verdict).toBe("pass");
    const found = await experiment({ dialect: "llama-server with a sliding window" }, pool);
    expect([found.verdict, found.advice]).toMatchObject(["fail", [{ next: expect.stringContaining("--swa-full") }]]);
  });

  it("is known in the rehearsal to be missing from a quiet log", async () => {
    const { url, logPath } = await startStandIn({ dialect: "llama-server with a quiet log" });
    const { verdict, advice } = judgeKvRehearsal(await rehearseKv(url, { ...pool, server_log: logPath, quiet_ms: 0 }));
    expect([verdict, advice]).toMatchObject(["unknown", [{ next: expect.stringContaining("-lv 4") }]]);
  });
});

it("sends a key in the request's fields, and stores none", async () => {
  const { run, standIn } = await experiment({ dialect: "vllm" }, { extra_body: { api_key: "hunter" } });
  expect(standIn.requests[0]?.api_key).toBe("hunter");
  expect(JSON.stringify(run)).not.toContain("hunter");
});
