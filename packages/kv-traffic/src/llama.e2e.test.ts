import { join } from "node:path";
import { type EndpointClient, withServer } from "@lanegate/endpoint";
import { beforeAll, expect, it } from "vitest";
import { demoModel, describeWithLlama, llamaCommand } from "#testing/llama";
import { scratchDir } from "#testing/scratch";
import { judgeKv, type KvSettings, runKv } from "./index.js";
import { gateIn, verdictsOf } from "./testing/verdicts.js";

describeWithLlama("a real llama-server", () => {
  let model: string;
  beforeAll(async () => {
    model = await demoModel();
  });

  function experiment(
    flags: string,
    settings: KvSettings = {},
    afterWarm?: (client: EndpointClient) => Promise<unknown>,
  ) {
    const logPath = join(scratchDir(), "server.log");
    const command = llamaCommand(model, "{port}", "--ctx-size", "2048", ...flags.split(" "));
    return withServer({ command }, { logPath }, async ({ client }) => {
      const afterStage = async (name: string): Promise<void> => void (name === "warm" && (await afterWarm?.(client)));
      const run = await runKv(
        client,
        { server_log: logPath, answers: "control", branches: 2, quiet_ms: 0, ...settings },
        { afterStage },
      );
      return { run, ...judgeKv(run) };
    });
  }

  it.each(["--metrics", "--parallel 1 --log-colors on", "--metrics --parallel 2 -lv 4"])(
    "restores from its host cache with %s",
    async (flags) => {
      const found = await experiment(`--cache-ram 64 ${flags}`);
      expect([found.verdict, found.advice]).toEqual(["pass", []]);
      expect(found.run.server).toMatchObject({
        engine: "llama-server",
        pool_tokens: 2048,
        host_capacity_bytes: 64 * 2 ** 20,
      });
      expect(gateIn(found, "host_restore").observed).toMatchObject({ claim: "request", requests: ["changed-1"] });
    },
  );

  it("fails with --cache-ram 0, although later branches hit", async () => {
    const found = await experiment("--cache-ram 0 --metrics");
    expect(verdictsOf(found)).toMatchObject({
      accounting: "pass",
      pressure: "pass",
      cached_continuation: "fail",
      host_restore: "fail",
    });
    expect(found.advice.map(({ id }) => id)).toEqual(["host_tier_off"]);
  });

  it("fails when its host cache is too small", async () => {
    const found = await experiment("--cache-ram 1");
    expect([verdictsOf(found).host_restore, found.advice[0]?.id]).toEqual(["fail", "host_tier_too_small"]);
  });

  it.each([
    ["its log", "--cache-ram 64", {}],
    ["its metrics", "--metrics", { server_log: undefined }],
  ])("shows a second client in %s", async (_source, flags, settings) => {
    const intrude = (client: EndpointClient) =>
      client.chat({ messages: [{ role: "user", content: "me too" }], max_tokens: 1 });
    const found = await experiment(flags, settings, intrude);
    expect(gateIn(found, "accounting")).toMatchObject({
      verdict: "fail",
      reason: expect.stringContaining("foreign traffic"),
    });
  });

  it("leaves the tier unknown without its log, and still sizes a shared pool safely", async () => {
    const found = await experiment("--metrics", { server_log: undefined });
    expect(verdictsOf(found)).toMatchObject({
      accounting: "pass",
      cached_continuation: "pass",
      host_restore: "unknown",
    });
    expect(found.advice[0]?.next).toContain("--server-log");
  });

  it("needs only one hit of branches sent at once, and tells a model that cannot answer", async () => {
    const found = await experiment("--metrics", {
      branch_order: "together",
      answers: "nonce",
      max_output_tokens: 16,
      warm_tokens: 700,
    });
    expect(verdictsOf(found)).toMatchObject({ functional: "fail", cached_continuation: "pass", host_restore: "pass" });
    expect(found.advice[0]?.next).toContain("--answers control");
  });

  it("passes a changed suffix with a marked boundary", async () => {
    expect((await experiment("--metrics", { shape: "changed-suffix", boundary: "explicit" })).verdict).toBe("pass");
  });

  it("explains a restore that had no room", async () => {
    const found = await experiment("--metrics", { warm_tokens: 1250, pressure_tokens: 1250, branches: 1 });
    expect([verdictsOf(found).host_restore, found.advice[0]?.id]).toEqual(["fail", "restore_failed"]);
  });
});
