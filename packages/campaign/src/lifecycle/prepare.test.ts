import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256File } from "@lanegate/host";
import { describe, expect, it, vi } from "vitest";
import { useOwnState } from "#testing/state";
import { fakeLane } from "../testing/fake-lane.js";

useOwnState();

describe("prepare", () => {
  it("refuses a campaign with a stage that the harness lacks", async () => {
    await expect(fakeLane({ yaml: "kv: { server: { url: localhost } }" }).prepare()).rejects.toThrow("lists `kv`");
  });

  it("goes on when the caller's progress display throws", async () => {
    const onProgress = vi.fn(() => {
      throw new Error("the bar broke");
    });
    const { state } = await fakeLane({ yaml: "checks: ['true', 'true']" }).prepare({ onProgress });
    expect([state, onProgress.mock.calls.length]).toEqual(["prepared", 1]);
  });

  it("rehearses every stage without the candidate, as often as asked", async () => {
    const lane = fakeLane();
    await lane.prepare();
    const { state, record } = await lane.prepare();
    expect(state).toBe("prepared");
    expect(lane.loads()).toEqual([]);
    expect(record).toMatchObject({
      verdict: "pass",
      status: "stage0_host_gates_passed_no_candidate_execution",
      hardware: "Intel Arc Pro B70",
      gpu_count: 1,
      candidate: { imported: false, device_primitive_executed: false, measured: false },
      rehearsal: { attempts: 2, run_estimate_ms: 68_000, stages: [{ stage: "kernel" }, { stage: "counters" }] },
    });
    expect(record.actions_not_performed).toEqual(expect.arrayContaining(["candidate native import", "timing"]));
    expect(record.actions_not_performed).not.toContain("control primitive");
  });

  it("stops a stage that would load the candidate in a rehearsal", async () => {
    const lane = fakeLane();
    lane.behave({ loadInRehearsal: true });
    expect((await lane.prepare()).record).toMatchObject({ verdict: "unknown", status: "stage0_aborted" });
    expect(lane.loads()).toEqual([]);
  });

  it("starts the candidate once in a smoke test, which the run's record discloses", async () => {
    const lane = fakeLane({ yaml: "replacement: forbid" });
    const { record } = await lane.prepare({ smoke: true });
    expect(lane.loads()).toEqual(["smoke"]);
    expect(record.status).toBe("stage0_host_gates_passed_candidate_smoke_only");
    expect(record.candidate).toMatchObject({ imported: true, measured: false });
    await lane.frozen();
    expect((await lane.run()).record).toMatchObject({ verdict: "pass", smoke_starts: [{ stage: "kernel" }] });
  });

  it("runs the user's checks, and records them and the baseline in the labs' words", async () => {
    const yaml = `
baseline: { record_id: cmrx6, tokens_per_second: 33.89, formula: 100-events, commits: { vllm: 8936aac } }
checks:
  ruff: test -f candidate.txt
  fixture_tests: { run: "echo 16 passed in $(basename \\"$PWD\\") >&2", cwd: tests }`;
    const lane = fakeLane({ yaml });
    mkdirSync(join(lane.home, "tests"));
    const { record } = await lane.prepare();
    expect(record.tooling).toEqual({ ruff_passed: true, fixture_tests_passed: 16 });
    expect(record.approved_record_unchanged).toEqual({
      localmaxxing_id: "cmrx6",
      tokens_per_second: 33.89,
      formula: "100-events",
      vllm: "8936aac",
    });
    expect(readFileSync(join(lane.dir, record.checks[1]?.log ?? ""), "utf8")).toBe("16 passed in tests\n");
  });

  it("adds up cargo's targets, and fails a script at its first failed line", async () => {
    const checks = {
      cargo_tests: "printf 'test result: ok. %s passed\\n' 41 2 0; echo 7 passed",
      piped_tests: "echo 2 failed, 5 passed | cat",
      script: "false\ntrue",
    };
    const { record } = await fakeLane({ yaml: `checks: ${JSON.stringify(checks)}` }).prepare();
    expect(record.tooling).toEqual({ cargo_tests_passed: 50, piped_tests_passed: true, script_passed: false });
  });

  it("fails on a check that fails or hangs, and then nothing can be frozen", async () => {
    const lane = fakeLane({ yaml: "checks: [exit 4, { run: sleep 60, timeout: 50ms }, 'true']" });
    const { record } = await lane.prepare();
    expect(record.gates.map(({ verdict }) => verdict)).toEqual(["fail", "fail", "pass"]);
    expect(record.headline).toMatch(/check_1 exited with 4/);
    expect(record.stages_not_run).toEqual(["kernel", "counters"]);
    await expect(lane.freeze()).rejects.toMatchObject({ code: "not_rehearsed" });
  });

  it("journals an attempt that a user's mistake ends, and throws the mistake", async () => {
    const lane = fakeLane({ yaml: "sources: { vllm: nowhere }" });
    await expect(lane.prepare()).rejects.toMatchObject({
      kind: "input",
      message: expect.stringMatching(/sources.vllm/),
    });
    expect((await lane.status()).record.root_cause?.classification).toBe("bad_source_tree");
  });

  it("does not write over a record.json that is not its own", async () => {
    const lane = fakeLane();
    lane.write("record.json", "mine");
    await expect(lane.prepare({ dir: lane.home })).rejects.toThrow(/holds record.json/);
    expect(readFileSync(join(lane.home, "record.json"), "utf8")).toBe("mine");
  });

  it("does not write over the evidence of a journal that was emptied", async () => {
    const lane = await fakeLane().frozen();
    lane.edit("journal.jsonl", () => "");
    await expect(lane.prepare()).rejects.toThrow(/journal.jsonl is missing or empty/);
  });
});

describe("freeze", () => {
  it("needs a passed rehearsal, and a run needs a packet", async () => {
    const lane = fakeLane();
    await expect(lane.freeze()).rejects.toMatchObject({ kind: "refused", code: "not_rehearsed" });
    await lane.prepare();
    await expect(lane.run()).rejects.toMatchObject({ kind: "refused", code: "not_frozen" });
    lane.behave({ cards: "busy" });
    expect((await lane.prepare()).record.verdict).toBe("fail");
    await expect(lane.freeze()).rejects.toMatchObject({ code: "not_rehearsed" });
  });

  it("writes read-only packets under one digest, and gives the same when asked again", async () => {
    const lane = await fakeLane().frozen({ cards: "busy" });
    await lane.run();
    const { state, record } = await lane.freeze();
    expect([state, record.verdict]).toEqual(["frozen", "pass"]);
    expect(record.authorization?.packet_sha256).toBe(await sha256File(join(lane.dir, "packets/1/campaign.json")));
    for (const name of ["campaign", "preflight", "kernel", "counters"]) {
      expect(statSync(join(lane.dir, `packets/1/${name}.json`)).mode & 0o222).toBe(0);
    }
  });

  it("refuses what changed since the rehearsal", async () => {
    const lane = fakeLane();
    await lane.prepare();
    lane.write("candidate.txt", "other");
    await expect(lane.freeze()).rejects.toThrow(/kernel: candidate source was/);
  });

  it("sets a packet aside when the campaign is prepared again", async () => {
    const lane = await fakeLane().frozen();
    await lane.prepare();
    await expect(lane.run()).rejects.toMatchObject({ code: "not_frozen" });
    await lane.freeze();
    expect((await lane.run()).record.authorization?.packet_path).toBe("packets/2/campaign.json");
    expect((await lane.verify()).verdict).toBe("pass");
  });

  it("remembers the flags of prepare, and takes others for drift", async () => {
    const lane = fakeLane();
    await lane.prepare({ devices: ["2", "3"], backend: "opencl" });
    await expect(lane.freeze({ backend: "cuda" })).rejects.toThrow(/kernel.backend was opencl, and is cuda/);
    await lane.freeze();
    expect((await lane.run()).record).toMatchObject({ verdict: "pass", gpu_count: 2 });
  });

  it("binds the commit and the uncommitted files of a source tree that holds the work directory", async () => {
    const lane = fakeLane({ yaml: "sources: { vllm: . }" });
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.org", ...args], { cwd: lane.home });
    git("init", "-q");
    git("add", "-A");
    git("commit", "-qm", "First");
    const commit = git("rev-parse", "HEAD").toString().trim();
    const { record } = await (await lane.frozen()).status();
    expect(record.sources).toEqual({ vllm: { commit, clean: true } });
    expect(record.candidate.vllm).toBe(commit);

    writeFileSync(join(lane.home, "new patch.py"), "");
    await expect(lane.run()).rejects.toThrow(/source vllm uncommitted new patch.py was absent/);
    expect((await lane.prepare()).record.warnings).toEqual(["the source tree vllm has uncommitted changes"]);
    git("commit", "-qm", "Second", "--allow-empty");
    await expect(lane.freeze()).rejects.toThrow(/source vllm commit was/);
  });
});
