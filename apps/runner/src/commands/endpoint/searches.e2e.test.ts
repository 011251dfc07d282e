import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { shellWord } from "@lanegate/core";
import { spawnGuarded } from "@lanegate/host";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { CLI, cliEnv, json } from "#testing/cli";
import { demoModel, describeWithLlama, llamaCommand } from "#testing/llama";

const SMALL = ["--prompt", "64", "--output", "4"];
const lineOf = (...flags) =>
  llamaCommand("demo.gguf", "{port}", "--parallel", "1", ...flags)
    .map(shellWord)
    .join(" ");

describeWithLlama("searches on a real llama-server", () => {
  // Memory is a goal that no other process can disturb.
  it("tunes, goes on after a kill, and writes a campaign that finds its files", async () => {
    const cwd = dirname(await demoModel());
    writeFileSync(join(cwd, "suite.json"), '["Say a.", "Say b.", "Say c."]');
    const args = [
      ...["endpoint", "tune", "--command", lineOf("--ctx-size", "{ctx}", "-ctk", "{kv}"), "--goal", "memory", ...SMALL],
      ...["--axis", "ctx=65536,1024", "--axis", "kv=bogus,f16", "--out", "out"],
      ...["--suite", "suite.json", "--quality-tokens", "4", "--quality-depth", "0", "--max-drift", "0.5"],
    ];
    const kept = () =>
      (existsSync(join(cwd, "out/measurements")) ? readdirSync(join(cwd, "out/measurements")) : []).filter((name) =>
        name.endsWith(".json"),
      );
    const first = await spawnGuarded([process.execPath, CLI, ...args], { cwd, env: cliEnv(), stdio: "ignore" });
    await expect.poll(() => kept().length, { timeout: 120_000 }).toBeGreaterThan(2);
    first.child.kill("SIGKILL");
    await first.exited;
    const before = kept();

    const tuned = await json(args, { cwd });
    expect(tuned).toMatchObject({ code: 0, chosen: { ctx: 1024, kv: "f16" }, baseline: { ctx: 65536, kv: "f16" } });
    expect(kept()).toEqual(expect.arrayContaining(before));
    expect(tuned.starts).toBe(4 + 2 + 12);
    expect(tuned.gain.low).toBeGreaterThan(1);
    expect(tuned.command).toMatch(/^llama-server --model demo.gguf --ctx-size 2048 .* --ctx-size 1024 -ctk f16$/);
    expect(tuned.rows.filter(({ outcome }) => outcome === "failed").map(({ reason }) => reason)).toEqual(
      Array(2).fill(expect.stringContaining("Unsupported cache type: bogus")),
    );
    const { markdown } = await json(["report", "out"], { cwd });
    expect(readFileSync(markdown, "utf8")).toContain("Peak memory against drift");

    const { compare } = parse(readFileSync(tuned.campaign, "utf8"));
    expect(compare).toMatchObject({
      goal: "memory",
      suite: "../suite.json",
      candidate: { command: expect.arrayContaining(["../demo.gguf", "1024"]) },
    });
    expect(await json(["validate", tuned.campaign])).toMatchObject({ code: 0 });

    expect(await json([...args, "--max-memory", "1MiB"], { cwd })).toMatchObject({ code: 1, chosen: null, starts: 18 });
    expect((await json([...args, "--users", "2"], { cwd })).error.message).toContain("differs in: loads");
  });

  it.each([
    [["--axis", "ub=1,2", "--axis", "kv=f16"], "the command has no {kv}"],
    [["--axis", "up=1,2"], "nothing gives {ub} its values"],
    [["--axis", "ub=1", "--baseline", "b=2"], "`b`, which is not an axis"],
    [["--axis", "ub=1", "--budget", "10"], "--budget: expected a duration"],
    [["--axis", "ub=1"], "demo.gguf does not exist"],
  ])("refuses %j before it starts anything", async (flags, message) => {
    const { code, error } = await json(["endpoint", "tune", "--command", lineOf("-ub", "{ub}"), ...flags]);
    expect([code, error.message]).toEqual([2, expect.stringContaining(message)]);
  });

  it("finds the most users that a server has room for, and none under a limit that nobody could keep", async () => {
    const cwd = dirname(await demoModel());
    // Each slot gets its share of the context, so the third user's share is too small for the load.
    const command = lineOf("--ctx-size", "1536", "--parallel", "{users}");
    const args = ["endpoint", "capacity", "--command", command, "--prompt", "600", "--output", "4"];
    expect(await json([...args, "--max-latency", "5min"], { cwd })).toMatchObject({ code: 0, users: 2, fails_at: 3 });
    const none = await json([...args, "--max-latency", "1us"], { cwd });
    expect(none).toMatchObject({ code: 1, users: null, headline: expect.stringContaining("p95 latency is") });
  });
});
