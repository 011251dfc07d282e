import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { CLI, cliEnv, json, lanegate } from "#testing/cli";
import { idleArcMachine, psRow, psWithSelf } from "#testing/observer";
import { scratchDir } from "#testing/scratch";
import { scriptedClockEnv } from "#testing/scripted-clock";
import { writeMarkedLane } from "../../../../../tools/trials/marked-lane.js";

describe("a real kernel campaign on the command line", () => {
  it("loads its candidate only in the one run, and verifies anywhere", async () => {
    const home = scratchDir();
    const { file, loads } = writeMarkedLane(home);
    expect(await json(["run", file])).toMatchObject({ code: 1, error: { code: "not_frozen" } });
    const prepared = await lanegate(["prepare", file]);
    expect(prepared.stdout).toMatch(/^PASS .*noise/s);
    const { packet_sha256: digest } = await json(["freeze", file]);
    expect(loads()).toBe(0);

    const source = readFileSync(join(home, "marked.c"));
    appendFileSync(join(home, "marked.c"), "// drift\n");
    expect(await lanegate(["run", file])).toMatchObject({ code: 1, stderr: expect.stringMatching(/candidate source/) });
    writeFileSync(join(home, "marked.c"), source);
    expect(loads()).toBe(0);

    const { code, verdict, record } = await json(["run", file], { env: scriptedClockEnv(/leave_mark/) });
    expect([code, verdict, record.decision.component_conclusion]).toEqual([1, "fail", "slower"]);
    expect(record).toMatchObject({ packet_spent: true, candidate: { imported: true, measured: true } });
    const loaded = loads();
    expect(loaded).toBeGreaterThan(0);
    expect(await json(["run", file])).toMatchObject({ code: 1, error: { code: "packet_spent" } });

    const moved = join(scratchDir(), "moved");
    renameSync(join(home, "campaign.lanegate"), moved);
    rmSync(join(moved, "cache"), { recursive: true });
    const verified = await lanegate(["verify", moved, "--expect", digest], { env: { PATH: "" } });
    expect(verified).toMatchObject({ code: 0, stdout: expect.stringMatching(/^PASS {2}the evidence is intact/) });
    expect(await json(["verify", moved, "--expect", "0".repeat(64)])).toMatchObject({ code: 1, verdict: "fail" });
    expect(await json(["status", moved])).toMatchObject({ code: 0, state: "spent", verdict });
    expect(await json(["validate", join(moved, "record.json")])).toMatchObject({ code: 0 });
    expect(loads()).toBe(loaded);
  });

  it("discloses a smoke test, and survives each signal in its idle window unspent", async () => {
    const home = scratchDir();
    const { file, loads } = writeMarkedLane(home, "10min");
    expect(await json(["prepare", file, "--smoke"])).toMatchObject({ code: 0, record: { smoke_starts: [{}] } });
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

  it("is spent by a busy card under `consume: at-start`, without loading the candidate", async () => {
    const { file, loads } = writeMarkedLane(scratchDir());
    const observer = idleArcMachine();
    const preflight = { idle: "0s", observer_path: observer.path };
    const rules = { preflight, consume: "at-start", replacement: "forbid" };
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), ...rules }));
    // Its `forbid` must not meet the other tests' attempts at this candidate.
    const env = { XDG_STATE_HOME: scratchDir() };
    for (const step of ["prepare", "freeze"]) expect(await lanegate([step, file], { env })).toMatchObject({ code: 0 });

    observer.prints("ps", psWithSelf(psRow(2, 99, "python", 7_000_000)));
    const { code, stdout } = await lanegate(["run", file, "--json"], { env });
    expect(code).toBe(1);
    expect(JSON.parse(stdout).record).toMatchObject({
      status: "terminal_preflight_failed_no_retry",
      operational_preflight: { status: "failed", device_ids: [0, 1, 2, 3] },
      candidate: { imported: false, measured: false },
      execution: { runner_started: false, failure_artifact: "evidence/run-1/preflight-1.json" },
      root_cause: { classification: "foreign_process_on_card", post_failure_process_name: "python" },
      decision: { rerun_allowed: false, replacement_packet_allowed: false, component_conclusion: "unmeasured" },
    });
    expect(loads()).toBe(0);
  });
});
