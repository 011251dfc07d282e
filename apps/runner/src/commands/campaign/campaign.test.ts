import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { CLI, cliEnv, lanegate } from "#testing/cli";
import { scratchDir } from "#testing/scratch";
import { writeMarkedLane } from "../../../../../tools/trials/marked-lane.js";

async function json(...args: string[]) {
  const { code, stdout } = await lanegate([...args, "--json"]);
  return { code, ...JSON.parse(stdout) };
}

describe("a real kernel campaign on the command line", () => {
  it("loads its candidate only in the one run, and verifies anywhere", async () => {
    const home = scratchDir();
    const { file, loads } = writeMarkedLane(home);
    expect(await json("run", file)).toMatchObject({ code: 1, error: { code: "not_frozen" } });
    const prepared = await lanegate(["prepare", file]);
    expect(prepared.stdout).toMatch(/^PASS .*noise/s);
    const { packet_sha256: digest } = await json("freeze", file);
    expect(loads()).toBe(0);

    const source = readFileSync(join(home, "marked.c"));
    appendFileSync(join(home, "marked.c"), "// drift\n");
    expect(await lanegate(["run", file])).toMatchObject({ code: 1, stderr: expect.stringMatching(/candidate source/) });
    rmSync(join(home, "marked.c"));
    appendFileSync(join(home, "marked.c"), source);
    expect(loads()).toBe(0);

    const { code, verdict, record } = await json("run", file);
    expect(code).toBe(verdict === "pass" ? 0 : 1);
    expect(record).toMatchObject({ packet_spent: true, candidate: { imported: true, measured: true } });
    const loaded = loads();
    expect(loaded).toBeGreaterThan(0);
    expect(await json("run", file)).toMatchObject({ code: 1, error: { code: "packet_spent" } });

    const moved = join(scratchDir(), "moved");
    renameSync(join(home, "campaign.lanegate"), moved);
    rmSync(join(moved, "cache"), { recursive: true });
    const verified = await lanegate(["verify", moved, "--expect", digest], { env: { PATH: "" } });
    expect(verified).toMatchObject({ code: 0, stdout: expect.stringMatching(/^PASS {2}the evidence is intact/) });
    expect(await json("verify", moved, "--expect", "0".repeat(64))).toMatchObject({ code: 1, verdict: "fail" });
    expect(await json("status", moved)).toMatchObject({ code: 0, state: "spent", verdict });
    expect(await json("validate", join(moved, "record.json"))).toMatchObject({ code: 0 });
    expect(loads()).toBe(loaded);
  });

  it("discloses a smoke test, and survives each signal in its idle window unspent", async () => {
    const home = scratchDir();
    const { file, loads } = writeMarkedLane(home, "10min");
    expect(await json("prepare", file, "--smoke")).toMatchObject({ code: 0, record: { smoke_starts: [{}] } });
    await lanegate(["freeze", file]);
    const stored = (name: string) => readFileSync(join(home, "campaign.lanegate", name), "utf8");

    for (const [earlier, signal] of (["SIGINT", "SIGTERM", "SIGHUP"] as const).entries()) {
      const child = spawn(process.execPath, [CLI, "run", file], { env: cliEnv(), stdio: "ignore" });
      const exited = once(child, "exit");
      await vi.waitUntil(() => stored("journal.jsonl").split('"step":"run"').length > earlier + 1, { timeout: 60_000 });
      child.kill(signal);
      expect(await exited).toEqual([3, null]);
      expect(JSON.parse(stored("record.json"))).toMatchObject({
        status: "aborted_packet_unspent",
        root_cause: { classification: "interrupted", message: `stopped by ${signal}` },
        decision: { rerun_allowed: true, component_conclusion: "unmeasured" },
      });
    }
    expect(loads()).toBe(1);
  });
});
