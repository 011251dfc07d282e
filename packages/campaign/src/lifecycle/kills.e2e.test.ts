import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { campaignRecordFaults } from "@lanegate/schema";
import { describe, expect, it, vi } from "vitest";
import { expectToEnd } from "#testing/processes";
import { useOwnState } from "#testing/state";
import { type FakeLane, fakeLane } from "../testing/fake-lane.js";
import { runCoordinator, startCoordinator } from "../testing/start-coordinator.js";

useOwnState();

const TIME_LIMIT_MS = 900_000;
// The release check tries every journal entry. Here it is every sixth, and each accident starts at another.
const EVERY = process.env.LANEGATE_ALL_KILLS === "1";
const STRIDE = EVERY ? 1 : 6;
const RIVALS = EVERY ? 20 : 5;
const startAt = (sampled: number): number => (EVERY ? 1 : sampled);

function wholeLines(lane: FakeLane): string {
  const path = join(lane.dir, "journal.jsonl");
  const text = existsSync(path) ? readFileSync(path, "utf8") : "";
  return text.slice(0, text.lastIndexOf("\n") + 1);
}

/** Whatever happened, `status` must classify it, and the campaign must go on to exactly one load, or have spent it. */
async function expectRecovery(lane: FakeLane, cause: string): Promise<void> {
  const journalled = wholeLines(lane);
  if (journalled !== "") {
    expect((await lane.verify()).gates.filter(({ verdict }) => verdict === "fail")).toEqual([]);
    const { record } = await lane.status();
    expect(JSON.parse(readFileSync(join(lane.dir, "record.json"), "utf8"))).toEqual(record);
    expect(campaignRecordFaults(record)).toEqual([]);
    expect((await lane.verify()).verdict).toBe("pass");
    expect(record.packet_spent).toBe(journalled.includes('"event":"consumed"'));
    if (lane.loads().length > 0) expect(record.candidate.imported).toBe(true);
    if (record.verdict !== "pass") {
      expect(record).toMatchObject({ verdict: "unknown", root_cause: { classification: cause } });
      expect(record.decision?.component_conclusion ?? "unmeasured").toBe("unmeasured");
    }
  }
  const state = journalled === "" ? "unprepared" : (await lane.status()).state;
  if (state === "unprepared") await lane.prepare();
  if (state !== "spent") {
    expect(lane.loads()).not.toContain("run");
    await lane.freeze();
    expect((await lane.run()).record.verdict).toBe("pass");
  }
  await expect(lane.run()).rejects.toMatchObject({ code: "packet_spent" });
  expect(lane.loads().filter((mode) => mode === "run").length).toBeLessThanOrEqual(1);
  expect(wholeLines(lane).startsWith(journalled)).toBe(true);
  expect((await lane.verify()).verdict).toBe("pass");
}

async function laneReadyFor(step: string): Promise<FakeLane> {
  const lane = fakeLane();
  if (step !== "prepare") await lane.prepare();
  if (step === "run") await lane.freeze();
  return lane;
}

describe("a coordinator that dies", { timeout: TIME_LIMIT_MS }, () => {
  it.each([
    ["run", "after", 15, 1],
    ["run", "before", 15, 3],
    ["run", "torn", 15, 5],
    ["freeze", "after", 4, 2],
    ["freeze", "torn", 4, 3],
    ["prepare", "after", 20, 4],
  ])(
    "in %s, with the kill %s a journal entry, leaves a campaign that recovers",
    async (step, accident, least, first) => {
      let nth = startAt(first);
      for (; ; nth += STRIDE) {
        const lane = await laneReadyFor(step);
        const { signal, stdout, stderr } = await runCoordinator(step, lane.file, accident, nth);
        if (signal === null) {
          expect(stdout + stderr).toBe("pass\n");
          break;
        }
        await expectRecovery(lane, "coordinator_killed");
      }
      expect(nth).toBeGreaterThan(least);
    },
  );

  it("of a disk that fills at a journal entry of a run is classified so", async () => {
    for (let nth = startAt(2); ; nth += STRIDE) {
      const lane = await fakeLane().frozen();
      const { stdout } = await runCoordinator("run", lane.file, "full", nth);
      if (stdout === "pass\n") return expect(nth).toBeGreaterThan(15);
      expect(stdout).toBe("disk_full\n");
      await expectRecovery(lane, "disk_full");
    }
  });

  it.each(EVERY ? [1, 2, 3, 4] : [2])("is classified even if `status` is killed at its entry %i", async (nth) => {
    const lane = await fakeLane().frozen();
    await runCoordinator("run", lane.file, "torn", 8);
    expect((await runCoordinator("status", lane.file, "torn", nth)).signal).toBe("SIGKILL");
    await expectRecovery(lane, "coordinator_killed");
  });

  it("takes its children with it, and the next `run` classifies it", async () => {
    const lane = await fakeLane().frozen({ hang: "candidate" });
    const coordinator = await startCoordinator("run", lane.file);
    const pidFile = join(lane.home, "child.pid");
    const pid = await vi.waitUntil(() => existsSync(pidFile) && Number(readFileSync(pidFile)), { timeout: 60_000 });
    coordinator.child.kill("SIGKILL");
    await coordinator.exited;
    await expectToEnd(pid);

    await expect(lane.run()).rejects.toMatchObject({ code: "packet_spent" });
    expect(JSON.parse(readFileSync(join(lane.dir, "record.json"), "utf8"))).toMatchObject({
      status: "terminal_aborted_no_retry",
      root_cause: { classification: "coordinator_killed" },
      stage_cut_short: { stage: "kernel", kept: ["first half"] },
      stages_not_run: ["counters"],
    });
  });
});

it("runs one of several simultaneous runs", { timeout: TIME_LIMIT_MS }, async () => {
  const lane = await fakeLane().frozen();
  const results = await Promise.all(Array.from({ length: RIVALS }, () => runCoordinator("run", lane.file)));
  const refusals = results.filter(({ stdout }) => /^(work_directory_in_use|packet_spent)\n$/.test(stdout));
  expect(results.filter(({ stdout }) => stdout === "pass\n")).toHaveLength(1);
  expect(refusals).toHaveLength(RIVALS - 1);
  expect(lane.loads()).toEqual(["run"]);
  expect((await lane.verify()).verdict).toBe("pass");
});
