import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "@lanegate/host";
import { campaignRecordFaults, campaignRecordSchema, validateValue } from "@lanegate/schema";
import { describe, expect, it, vi } from "vitest";
import { describeWithShared, sharedPath } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { useOwnState } from "#testing/state";
import { openLedger, read, run } from "../index.js";
import { type FakeLane, fakeLane } from "../testing/fake-lane.js";
import { fakeHarness } from "../testing/fake-stages.js";

useOwnState();

/** The record as stored, which must be sound however the run ended. */
async function storedRecord(lane: FakeLane) {
  const value: unknown = JSON.parse(readFileSync(join(lane.dir, "record.json"), "utf8"));
  const record = campaignRecordSchema.parse(value);
  expect([...campaignRecordFaults(record), ...validateValue(value).faults]).toEqual([]);
  expect((await lane.verify()).verdict).toBe("pass");
  return record;
}

async function untilHanging(lane: FakeLane): Promise<void> {
  await vi.waitUntil(() => existsSync(join(lane.home, "child.pid")), { timeout: 60_000 });
}

describe("a run", () => {
  it("goes through every stage once, and is then refused", async () => {
    const lane = await fakeLane().frozen();
    await lane.run();
    const record = await storedRecord(lane);
    expect(record).toMatchObject({
      verdict: "pass",
      status: "counters_pass",
      candidate: { imported: true, measured: true },
      decision: { rerun_allowed: false, component_conclusion: "faster" },
      stages: [{ figures: { window_ms: 65_000 } }, { figures: { saving_ms: 5 } }, { figures: { banked_ms: 5 } }],
    });
    expect(record.gates.map(({ id }) => id)).toEqual(["idle", "exact", "saving", "counters.exact"]);
    for (const step of [lane.run, lane.freeze, lane.prepare]) {
      await expect(step()).rejects.toMatchObject({ kind: "refused", code: "packet_spent" });
    }
    expect(lane.loads()).toEqual(["run"]);
    expect(await storedRecord(lane)).toEqual(record);
  });

  it("can be read back whole", async () => {
    const lane = await fakeLane().frozen();
    await lane.run();
    const evidence = await read(lane.file, fakeHarness);
    expect(evidence.stages.map(({ name, mode }) => `${name} ${mode}`)).toEqual([
      ...["kernel rehearsal", "counters rehearsal", "kernel run", "counters run"],
    ]);
    expect(evidence.resultOf(fakeHarness.stages[0] ?? expect.fail())?.observations).toEqual({
      control_ms: 10,
      candidate_ms: 5,
    });
  });

  it("reports a loss as a loss, and runs nothing after it", async () => {
    const lane = await fakeLane().frozen({ candidateMs: 12 });
    await lane.run();
    expect(await storedRecord(lane)).toMatchObject({
      verdict: "fail",
      status: "terminal_kernel_failed_no_retry",
      root_cause: { classification: "kernel_gate_failed", gates: ["saving"] },
      decision: { component_conclusion: "slower" },
      stages_not_run: ["counters"],
    });
  });

  it.each([
    ["a busy card", { cards: "busy" }, "fail", "preflight_failed_packet_unspent"],
    ["a card that cannot be seen", { cards: "unseen" }, "unknown", "preflight_undecided_packet_unspent"],
    ["a fault before the candidate", { fault: "control" }, "unknown", "aborted_packet_unspent"],
  ] as const)("loses nothing to %s", async (_what, behaviour, verdict, status) => {
    const lane = await fakeLane({ yaml: "replacement: forbid" }).frozen(behaviour);
    await lane.run();
    const decision = { rerun_allowed: true, component_conclusion: "unmeasured" };
    expect(await storedRecord(lane)).toMatchObject({ verdict, status, decision, candidate: { imported: false } });
    lane.behave({});
    expect((await lane.run()).record).toMatchObject({ verdict: "pass", unspent_runs: [{}], earlier_attempts: [] });
  });

  it.each([
    ["a fault of the harness", { fault: "candidate" }, "terminal_aborted_no_retry"],
    ["a card that turns busy", { busyLater: true }, "terminal_preflight_failed_no_retry"],
  ] as const)("says unmeasured after %s, and what was kept", async (_what, behaviour, status) => {
    const lane = await fakeLane().frozen(behaviour);
    await lane.run();
    expect(await storedRecord(lane)).toMatchObject({
      status,
      candidate: { imported: true, measured: false },
      decision: { rerun_allowed: false, component_conclusion: "unmeasured" },
      stage_cut_short: { stage: "kernel", kept: ["first half"] },
    });
  });

  it.each([
    ["idle", false],
    ["candidate", true],
  ] as const)("writes its record when aborted at the %s step, and judges nothing", async (hang, packet_spent) => {
    const lane = await fakeLane().frozen({ hang });
    const controller = new AbortController();
    const running = lane.run({ signal: controller.signal });
    await untilHanging(lane);
    expect(await lane.status()).toMatchObject({ state: "running", record: { status: "run_in_progress" } });
    controller.abort(new Error("stopped by SIGTERM"));
    await running;
    expect(await storedRecord(lane)).toMatchObject({
      verdict: "unknown",
      packet_spent,
      root_cause: { classification: "interrupted", message: "stopped by SIGTERM" },
      decision: { component_conclusion: "unmeasured" },
    });
  });

  it("shares no card with another campaign", async () => {
    const first = await fakeLane({ yaml: "devices: [1, 2]" }).frozen({ hang: "idle" });
    const second = await fakeLane({ yaml: "devices: [2, 3]\nconsume: at-start" }).frozen();
    const third = await fakeLane({ yaml: "devices: 3" }).frozen();
    const controller = new AbortController();
    const running = first.run({ signal: controller.signal });
    await untilHanging(first);
    await expect(second.run()).rejects.toThrow(/card 0000:02:00.0 is in use by another campaign/);
    expect((await third.run()).record.verdict).toBe("pass");
    controller.abort();
    await running;
    expect((await second.run()).record.verdict).toBe("pass");
  });
});

describeWithShared("consume: at-start", () => {
  it("turns a busy card into the record of the lane that was lost that way", async () => {
    const seed = JSON.parse(readFileSync(sharedPath("seeds/000_eaf49fa9043fa41a.txt"), "utf8"));
    const lane = await fakeLane({ yaml: "consume: at-start\nreplacement: forbid" }).frozen({ cards: "busy" });
    await lane.run();
    const { next_action: _prose, ...decision } = seed.decision;
    const { campaign_root_created, runner_started, failure_status } = seed.execution;
    expect(await storedRecord(lane)).toMatchObject({
      status: seed.status,
      candidate: { imported: false, measured: false },
      authorization: { campaigns_authorized: 1, retry_authorized: false },
      execution: { campaign_root_created, runner_started, failure_status },
      decision,
      actions_not_performed: expect.arrayContaining(["candidate native import", "candidate primitive", "timing"]),
    });
    await expect(lane.run()).rejects.toMatchObject({ code: "packet_spent" });
  });
});

describe("drift", () => {
  const built = "evidence/prepare-1/built";
  it.each<[string, (lane: FakeLane) => unknown, RegExp]>([
    ["the candidate", (lane) => lane.write("candidate.txt", "new"), /kernel: candidate source was \w{12}…, and is/],
    ["a lost source file", (lane) => rmSync(join(lane.home, "candidate.txt")), /candidate.txt: no such file/],
    ["an edit in the idle window", (lane) => lane.behave({ editInWindow: true }), /candidate source was/],
    ["a built file", (lane) => lane.edit(`${built}/candidate.bin`, () => "x"), /candidate.bin was changed/],
    ["an added built file", (lane) => writeFileSync(join(lane.dir, built, "lib.so"), ""), /lib.so was added/],
    [
      "a packet",
      (lane) => lane.edit("packets/1/kernel.json", (text) => text.replace('_ms": 1', '_ms": 0')),
      /kernel.json was changed/,
    ],
    [
      "a threshold",
      (lane) =>
        lane.write("campaign.yaml", "lane: a fake lane\nkernel: { candidate: sharded, min_wins: 2 }\ncounters:"),
      /kernel.min_wins was absent, and is 2/,
    ],
  ])("in %s stops the run, by name, before anything is spent", async (_what, change, named) => {
    const lane = await fakeLane().frozen();
    change(lane);
    await expect(lane.run()).rejects.toMatchObject({
      kind: "refused",
      code: "drift",
      message: expect.stringMatching(named),
    });
    expect(await lane.status()).toMatchObject({ state: "frozen", record: { root_cause: { classification: "drift" } } });
    expect(lane.loads()).toEqual([]);
  });

  it("in the rehearsal's evidence stops a run that could never be verified", async () => {
    const lane = await fakeLane({ yaml: "consume: at-start" }).frozen();
    const path = "evidence/prepare-1/kernel-rehearsal.json";
    lane.edit(path, (text) => ` ${text}`);
    await expect(lane.run()).rejects.toThrow(`${path} was changed`);
    lane.edit(path, (text) => text.slice(1));
    await lane.run();
    expect(await storedRecord(lane)).toMatchObject({ verdict: "pass" });
  });

  it("in the environment or a version costs nothing once it is undone, and shows no secret", async () => {
    const lane = await fakeLane({ yaml: "consume: at-start" }).frozen();
    vi.stubEnv("ZE_AFFINITY_MASK", "3").stubEnv("VLLM_API_KEY", "hunter2");
    vi.stubEnv("TRITON_MIRROR", "https://me:hunter2@example.org");
    await expect(lane.run()).rejects.toThrow(/variable ZE_AFFINITY_MASK was absent, and is 3/);
    vi.stubEnv("ZE_AFFINITY_MASK", undefined).stubEnv("VLLM_API_KEY", undefined).stubEnv("TRITON_MIRROR", undefined);
    await expect(run(lane.file, { ...fakeHarness, version: "9" })).rejects.toThrow(/Lanegate version was 0.0.0-test/);
    const stages = fakeHarness.stages.map((stage) => ({ ...stage, judgeVersion: 2 }));
    await expect(run(lane.file, { ...fakeHarness, stages })).rejects.toThrow(/kernel judge was 1, and is 2/);

    lane.write("campaign.yaml", `# A comment is no drift.\r\n${readFileSync(lane.file, "utf8")}`);
    expect((await lane.run()).record.verdict).toBe("pass");
    expect(readFileSync(join(lane.dir, "journal.jsonl"), "utf8")).not.toContain("hunter2");
  });
});

describe("the ledger", () => {
  it("discloses earlier runs and benchmarks of a candidate", async () => {
    await (await fakeLane({ candidate: "again" }).frozen({ candidateMs: 12 })).run();
    const lane = await fakeLane({ candidate: "again" }).frozen();
    const bench = await openLedger().remember({ kind: "bench", candidate: { name: "k", sha256: sha256("again") } });
    await bench.conclude("1.3x");
    expect((await lane.run()).record.earlier_attempts).toMatchObject([
      { kind: "run", outcome: "fail: saves -2 ms" },
      { kind: "bench", outcome: "1.3x" },
    ]);
  });

  it("lets `forbid` refuse in both directions, also after the freeze", async () => {
    const refused = { kind: "refused", code: "replacement_forbidden" };
    const strict = await fakeLane({ candidate: "one", yaml: "replacement: forbid" }).frozen();
    await (await fakeLane({ candidate: "one" }).frozen()).run();
    await expect(strict.run()).rejects.toMatchObject(refused);
    expect(strict.loads()).toEqual([]);
    expect(await storedRecord(strict)).toMatchObject({
      packet_spent: false,
      authorization: { retry_authorized: false },
      decision: { rerun_allowed: false, replacement_packet_allowed: false },
    });

    await (await fakeLane({ candidate: "two", yaml: "replacement: forbid" }).frozen()).run();
    await expect(fakeLane({ candidate: "two" }).prepare()).rejects.toMatchObject(refused);
    const elsewhere = await fakeLane({ candidate: "two" }).prepare({ ledgerDir: scratchDir() });
    expect(elsewhere.record.earlier_attempts).toEqual([]);
  });

  it("costs no packet when it cannot be written", async () => {
    const lane = await fakeLane().frozen();
    const { record } = await lane.run({ ledgerDir: join(lane.home, "candidate.txt") });
    expect(record).toMatchObject({ packet_spent: false, root_cause: { classification: "ledger_unwritable" } });
    expect((await lane.run()).record.verdict).toBe("pass");
  });

  it("refuses a copy of a frozen work directory once either has run", async () => {
    const lane = await fakeLane().frozen();
    const copy = scratchDir();
    cpSync(lane.dir, copy, { recursive: true });
    expect((await lane.run({ dir: copy })).record.verdict).toBe("pass");
    await expect(lane.run()).rejects.toThrow(/from another copy/);
    expect(await storedRecord(lane)).toMatchObject({
      status: "spent_in_another_copy_no_retry",
      packet_spent: true,
      authorization: { retry_authorized: false },
      decision: { rerun_allowed: false, replacement_packet_allowed: true },
    });
    await expect(lane.freeze()).rejects.toThrow(/from another copy/);
    expect(lane.loads()).toEqual(["run"]);
  });
});
