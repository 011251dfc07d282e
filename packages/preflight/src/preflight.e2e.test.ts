import { readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { basename, dirname, join } from "node:path";
import { sha256, spawnGuarded } from "@lanegate/host";
import { preflightObservationsSchema, preflightSectionSchema } from "@lanegate/schema";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { describeWithShared, REPO_ROOT, sharedPath } from "#testing/needs";
import { ARC_ADDRESSES, idleArcMachine, psRow, psWithSelf, standInObserver, statsUsing } from "#testing/observer";
import { scratchDir } from "#testing/scratch";
import { discoverCards, judgePreflight, observePreflight, planPreflight } from "./index.js";

async function check(observer, section = {}, request = {}) {
  const plan = planPreflight(preflightSectionSchema.parse({ observer_path: observer?.path, idle: 0, ...section }));
  const observations = preflightObservationsSchema.parse(await observePreflight(plan, request));
  const judgement = judgePreflight(plan, observations);
  return { ...judgement, plan, observations, states: judgement.cards.map(({ state }) => state) };
}

async function sleeper() {
  const { pid, stop } = await spawnGuarded(["sleep", "120"], { stdio: "ignore" });
  onTestFinished(() => stop());
  return pid;
}

const NO_SUCH_PID = 4_999_999;
const GIB_IN_KIB = 1024 * 1024;
const versionText = (version) => `CLI:\n    Version: ${version}.20260101\n    Build ID: 1\n`;

describeWithShared("the lab's machine", () => {
  const capture = (name) => readFileSync(sharedPath(`corpus/xpu-smi/${name}`), "utf8");

  it("passes with four cards and only the observer's own rows, as the lab's record has it", async () => {
    const observer = idleArcMachine();
    const { payload } = JSON.parse(capture("laguna-s-2.1-xpu-smi-ps-installed-schema-sanitized-20260724.json"));
    observer.prints("discovery", capture("discovery-b70x4.json"));
    observer.prints("ps", JSON.stringify(payload).replaceAll("4242", '"SELF"'));
    const seed = JSON.parse(readFileSync(sharedPath("seeds/001_900e7a5e856c4bb4.txt"), "utf8"));
    const { accepted_mode, row_count, device_ids, foreign_processes } = seed.operational_preflight;
    expect(await check(observer)).toMatchObject({
      verdict: "pass",
      accepted_mode,
      row_count,
      device_ids,
      foreign_processes,
    });
  });

  it("fails when the same rows have another pid", async () => {
    const observer = idleArcMachine();
    observer.prints("ps", capture("ps-b70x4-busy.json").replaceAll("2117591", '"SELF"'));
    expect(await check(observer)).toMatchObject({ verdict: "fail", row_count: 8, foreign_processes: 1 });
  });
});

describe("xpu-smi", () => {
  it("passes four idle cards, and keeps what the observer printed", async () => {
    const observer = idleArcMachine();
    const { observations, ...result } = await check(observer);
    expect(result).toMatchObject({ verdict: "pass", accepted_mode: "self_observer_rows", row_count: 4 });
    expect(observations.observers).toEqual([
      { name: "xpu-smi", path: observer.path, sha256: sha256(readFileSync(observer.path)), version: "1.3.6" },
    ]);
    const ps = observations.looks[0].calls.find(({ argv }) => argv[1] === "ps");
    expect(ps.stdout).toContain(`"process_id": ${ps.pid}`);
  });

  it("calls a stranger named xpu-smi busy, on its card alone", async () => {
    const observer = idleArcMachine();
    observer.prints("ps", psWithSelf(psRow(2, NO_SUCH_PID, "xpu-smi", 2780)));
    expect(await check(observer, { allow: "xpu-smi" })).toMatchObject({
      verdict: "fail",
      states: ["idle", "idle", "busy", "idle"],
      accepted_mode: null,
      foreign_processes: 1,
    });
    expect((await check(observer, {}, { cards: ["1a:00.0", "3"] })).verdict).toBe("pass");
  });

  it("calls memory that no process explains busy", async () => {
    const observer = idleArcMachine();
    observer.prints("stats1", statsUsing(1, 26433));
    const { states, headline } = await check(observer);
    expect(states).toEqual(["idle", "busy", "idle", "idle"]);
    expect(headline).toContain("25.8 GiB in use that no listed process explains");
    expect((await check(observer, { memory_tolerance: "26GiB" })).verdict).toBe("pass");
  });

  it("does not count the observer's own 206 MiB, listed or not", async () => {
    const observer = idleArcMachine();
    observer.prints("stats0", statsUsing(0, 239));
    observer.prints("ps", { device_util_by_proc_list: [psRow(0, "SELF", "/usr/bin/xpu-smi", 211444)] });
    expect((await check(observer, {}, { cards: ["0"] })).verdict).toBe("pass");
    observer.prints("version", versionText("2.2.0"));
    observer.prints("ps", { device_util_by_proc_list: [] });
    expect(await check(observer)).toMatchObject({ verdict: "pass", accepted_mode: "empty_process_list", row_count: 0 });
    observer.prints("stats0", statsUsing(0, 600));
    expect((await check(observer)).verdict).toBe("fail");
  });

  it("takes used memory from discovery when stats has none", async () => {
    const observer = idleArcMachine();
    observer.prints("stats0", { device_id: 0, device_level: [] });
    const detail = { device_id: 0, device_name: "B70", memory_physical_size_byte: "34000000000" };
    observer.prints("detail0", { ...detail, memory_free_size_byte: "14000000000" });
    expect((await check(observer)).cards[0]).toMatchObject({ state: "busy", memory_used_bytes: 2e10 });
  });

  it("is not put off by harmless error lines", async () => {
    const observer = idleArcMachine();
    observer.does("ps", 'echo "[Error] MCTP_GET_VERSION command failed" >&2');
    expect((await check(observer)).verdict).toBe("pass");
  });

  it.each([
    ["an unknown shape", "unknown_shape", (it) => it.prints("ps", { process_list: [] })],
    ["rows without a pid", "unknown_shape", (it) => it.prints("ps", { device_util_by_proc_list: [{ pid: 1 }] })],
    ["a row of an unlisted card", "unknown_shape", (it) => it.prints("ps", psWithSelf(psRow(7, 9, "x", 1)))],
    [
      "a table with a row that is not understood",
      "unknown_shape",
      (it) =>
        it.prints("ps", 'PID  Command  DeviceID  SHR  MEM\n"SELF"  xpu-smi  0  0  2780\n?  python  0  N/A  N/A\n'),
    ],
    ["no output", "unknown_shape", (it) => it.prints("ps", "")],
    ["output cut short", "unknown_shape", (it) => it.prints("ps", JSON.stringify(psWithSelf()).slice(0, 200))],
    ["endless output", "unknown_shape", (it) => it.does("ps", "head -c 5000000 /dev/zero")],
    ["help", "unknown_shape", (it) => it.prints("stats0", "Usage: xpu-smi stats [Options]\n")],
    ["a bare null", "tool_error", (it) => it.prints("ps", "null\n")],
    ["an error object", "tool_error", (it) => it.prints("ps", { error: "device not found", errno: 4 })],
    ["a failed query", "tool_error", (it) => it.does("ps", 'echo "[Error] Failed to get process states" >&2')],
    ["no used memory", "tool_error", (it) => it.prints("stats0", { device_id: 0, device_level: [] })],
    ["a crash", "crash", (it) => it.does("ps", "kill -SEGV $$")],
    ["good rows and a failing exit", "crash", (it) => it.does("ps", "trap 'exit 1' EXIT")],
    [
      "an empty list from a version that lists itself",
      "not_listed",
      (it) => it.prints("ps", { device_util_by_proc_list: [] }),
    ],
    [
      "a card that has left the bus",
      "not_listed",
      (it) => it.prints("discovery", { device_list: null }) || it.prints("ps", { device_util_by_proc_list: [] }),
    ],
  ])("is unknown after %s", async (_name, code, spoil) => {
    const observer = idleArcMachine();
    spoil(observer);
    const result = await check(observer, {}, { cards: [ARC_ADDRESSES[0]] });
    expect(result).toMatchObject({ verdict: "unknown", accepted_mode: null, cards: [{ failure: { code } }] });
  });

  it("is unknown for the one card that lacks the observer's row", async () => {
    const observer = idleArcMachine();
    observer.prints("version", versionText("1.3.7"));
    observer.prints("ps", { device_util_by_proc_list: [0, 1, 3].map((id) => psRow(id, "SELF", "xpu-smi", 2780)) });
    expect((await check(observer)).states).toEqual(["idle", "idle", "unknown", "idle"]);
  });

  it("ends an observer that hangs", async () => {
    const observer = idleArcMachine();
    observer.does("ps", "sleep 100");
    const { cards, observations } = await check(observer, { timeout: "3s" });
    expect(cards[0]).toMatchObject({ state: "unknown", failure: { code: "timeout" } });
    expect(() => process.kill(observations.looks[0].calls.at(-1).pid, 0)).toThrow("ESRCH");
  });

  it("is unknown with no observer, or one that lists no card", async () => {
    expect(await check({ path: "/no/such/xpu-smi" })).toMatchObject({ verdict: "unknown", foreign_processes: null });
    const observer = idleArcMachine();
    observer.prints("discovery", { device_list: null });
    expect((await check(observer)).verdict).toBe("unknown");
  });

  it("keeps a discovery that it could not read", async () => {
    const observer = idleArcMachine();
    observer.prints("discovery", '{"gpus": []}');
    const { verdict, observations } = await check(observer);
    expect([verdict, observations.discovery_failure]).toMatchObject([
      "unknown",
      { seen_keys: ["gpus"], stdout: '{"gpus": []}' },
    ]);
  });

  it("finds a worker's card by the UUID that PyTorch gives, and never by position", async () => {
    const observer = idleArcMachine();
    observer.prints("stats1", statsUsing(1, 9000));
    const card = {
      id: "0",
      kind: "intel",
      name: "B70",
      pci_address: null,
      uuid: "868023e2-0000-0000-4b00-000000000000",
    };
    expect((await check(observer, {}, { cards: [card] })).cards).toMatchObject([{ device_id: 1, state: "busy" }]);
    expect((await check(observer, {}, { cards: [{ ...card, uuid: null }] })).verdict).toBe("unknown");
    await expect(check(observer, {}, { cards: ["7"] })).rejects.toThrow(/`7` names 0 cards; there are 0 = 0000:1a/);
  });

  it("discovers each card's memory and driver", async () => {
    const { cards } = await discoverCards({ plan: planPreflight({ observer_path: idleArcMachine().path }) });
    expect(cards[2]).toMatchObject({
      id: ARC_ADDRESSES[2],
      index: 2,
      memory_bytes: 34242297856,
      driver_version: "17012470",
    });
  });
});

describe("who may be there", () => {
  it("allows a program by what it runs, not by what it is called", async () => {
    const observer = idleArcMachine();
    observer.prints("ps", psWithSelf(psRow(0, process.pid, "Xwayland", 400 * 1024)));
    observer.prints("stats0", statsUsing(0, 440));
    expect((await check(observer, { allow: ["Xwayland"] })).verdict).toBe("fail");
    const [fileLink, folderLink] = [join(scratchDir(), "node"), join(scratchDir(), "bin")];
    symlinkSync(process.execPath, fileLink);
    symlinkSync(dirname(process.execPath), folderLink);
    expect((await check(observer, { allow: [fileLink] })).verdict).toBe("fail");
    expect(await check(observer, { allow: [join(folderLink, basename(process.execPath))] })).toMatchObject({
      verdict: "pass",
      accepted_mode: "allowed_processes",
    });
  });

  it("expects the server at a URL with its children, and nobody else", async () => {
    const listener = createServer().listen(0, "127.0.0.1");
    await new Promise((ready) => listener.once("listening", ready));
    onTestFinished(() => listener.close());
    const server = { url: `http://localhost:${listener.address().port}/v1` };
    const observer = idleArcMachine();
    const worker = psRow(0, await sleeper(), "VLLM::Worker", 20 * GIB_IN_KIB);
    observer.prints("ps", psWithSelf(worker));
    observer.prints("stats0", statsUsing(0, 20 * 1024 + 200));
    expect(await check(observer, {}, { server })).toMatchObject({
      verdict: "pass",
      accepted_mode: "server_under_test",
    });
    expect((await check(observer)).verdict).toBe("fail");
    observer.prints("ps", psWithSelf(worker, psRow(0, NO_SUCH_PID, "python", 7000)));
    expect((await check(observer, {}, { server })).verdict).toBe("fail");
  });

  it("is unknown when the server also fills a card that is not watched", async () => {
    const [observer, pid] = [idleArcMachine(), await sleeper()];
    const request = { cards: ["0"], server: { pids: [pid] } };
    observer.prints("ps", psWithSelf(psRow(0, pid, "vllm", 9000), psRow(1, pid, "vllm", 7000)));
    expect((await check(observer, {}, request)).verdict).toBe("pass");
    observer.prints("ps", psWithSelf(psRow(0, pid, "vllm", 9000), psRow(1, pid, "vllm", 20 * GIB_IN_KIB)));
    expect(await check(observer, {}, request)).toMatchObject({
      verdict: "unknown",
      headline: expect.stringContaining(ARC_ADDRESSES[1]),
    });
  });

  it("cannot tell a server that it cannot find from a stranger, until a command names it", async () => {
    const [observer, pid] = [idleArcMachine(), await sleeper()];
    observer.prints("ps", psWithSelf(psRow(0, pid, "vllm", 1000)));
    const request = { server: { pids: [NO_SUCH_PID] } };
    expect((await check(observer, {}, request)).verdict).toBe("unknown");
    expect((await check(observer, { server_pid_command: `echo ${pid}` }, request)).verdict).toBe("pass");
  });

  it("needs no observer for a server that has opened no card, and does for one that has", async () => {
    const request = { cards: ["cpu"], cardsAreGuessed: true, server: { pids: [await sleeper()] } };
    const { verdict, plan, observations } = await check({ path: "/no/such/xpu-smi" }, {}, request);
    expect(verdict).toBe("pass");
    const onCard = { ...observations, server: { ...observations.server, uses_gpu: true } };
    expect(judgePreflight(plan, onCard).verdict).toBe("unknown");
  });

  it("lets a waiver through, and says so", async () => {
    const observer = idleArcMachine();
    observer.prints("stats0", statsUsing(0, 9000));
    const result = await check(observer, { require_idle: false });
    expect(result).toMatchObject({
      verdict: "pass",
      accepted_mode: null,
      headline: "idleness is not proved, and not required",
    });
    expect((await check({ path: "/no/such/xpu-smi" }, { require_idle: false })).verdict).toBe("pass");
  });

  it("counts what fdinfo sees, and a descriptor that two processes share once", async () => {
    const { plan, observations } = await check(idleArcMachine(), { allow: "gnome-shell" }, { cards: ["0"] });
    const [reading] = observations.looks[0].cards;
    const client = (pid, executable) => ({ pid, name: null, executable, memory_bytes: 4096, drm_client_id: 8 });
    reading.drm_clients = [client(700, "/usr/lib/systemd/systemd-logind")];
    expect(judgePreflight(plan, observations).verdict).toBe("fail");
    reading.drm_clients.push(client(900, "/usr/bin/gnome-shell"));
    expect(judgePreflight(plan, observations).verdict).toBe("pass");
  });
});

describe("the window", () => {
  /** Shell that runs `shell` on the nth call only. */
  const onCall = (n, shell) => `echo >> "$here/calls"; if [ $(wc -l < "$here/calls") -eq ${n} ]; then ${shell}; fi`;
  const VISITOR = `echo '${JSON.stringify(psWithSelf(psRow(0, NO_SUCH_PID, "python", 7000)))}' | sed "s/\\"SELF\\"/$$/g"; exit`;

  it("is 65 s, or 2 s when quick", () => {
    expect([planPreflight().window_ms, planPreflight({}, { profile: "quick" }).window_ms]).toEqual([65_000, 2000]);
  });

  it("is covered from the first look to the last, with a countdown", async () => {
    const tasks = [];
    const request = { cards: ["0"], onProgress: ({ task }) => tasks.push(task) };
    const { verdict, plan, observations } = await check(idleArcMachine(), { idle: "1s", interval: "50ms" }, request);
    const { looks } = observations;
    expect(verdict).toBe("pass");
    expect(looks.at(-1).started_ms - looks[0].started_ms).toBeGreaterThanOrEqual(1000);
    expect(tasks[0]).toBe("idle window: up to 1 s left");
    looks.at(-1).started_ms += 60_000;
    expect(judgePreflight(plan, observations).verdict).toBe("unknown");
  });

  it("fails for a visitor seen in one look, and stops early when asked", async () => {
    const observer = idleArcMachine();
    observer.does("ps", onCall(2, VISITOR));
    const { states, observations, headline } = await check(
      observer,
      { idle: "10min", interval: "10ms" },
      { stopEarly: true },
    );
    expect(states).toEqual(["busy", "unknown", "unknown", "unknown"]);
    expect(observations.looks).toHaveLength(2);
    expect(headline).toContain("in use by python");
  });

  it("does not forget a visitor who has left", async () => {
    const observer = idleArcMachine();
    observer.does("ps", onCall(1, VISITOR));
    expect((await check(observer, { idle: "300ms" })).states).toEqual(["busy", "idle", "idle", "idle"]);
  });

  it("waits for our own workers to leave before it starts", async () => {
    const observer = idleArcMachine();
    observer.does("ps", onCall(1, VISITOR));
    expect(await check(observer, {}, { settle: true })).toMatchObject({
      verdict: "pass",
      observations: { settling_looks: 1 },
    });
  });

  it("stops when it is told to", async () => {
    const controller = new AbortController();
    const request = { signal: controller.signal, onProgress: () => controller.abort() };
    await expect(check(idleArcMachine(), { idle: "10min" }, request)).rejects.toThrow(/abort/i);
  });

  it("warns of a loaded CPU, and passes", async () => {
    const { plan, observations } = await check(null, {}, { cards: ["cpu"] });
    const loaded = judgePreflight(plan, { ...observations, host: { ...observations.host, cpu_busy_percent: 90 } });
    expect(loaded).toMatchObject({
      verdict: "pass",
      accepted_mode: "no_cards",
      warnings: [expect.stringContaining("90% busy")],
    });
  });
});

describe("nvidia-smi, as recorded on an H200", () => {
  const recorded = (state) => readFileSync(join(REPO_ROOT, `fixtures/nvidia-smi/h200-${state}.xml`), "utf8");
  function printing(report) {
    const observer = standInObserver("nvidia-smi");
    observer.prints("version", "NVIDIA-SMI version  : 580.178.04\nNVML version        : 580.178\n");
    observer.prints("report", report);
    return observer;
  }

  it("is idle, by the address or the UUID that CUDA gives", async () => {
    for (const name of [
      "0000:00:06.0",
      "11111111222233334444555555555555",
      "GPU-11111111-2222-3333-4444-555555555555",
    ]) {
      const result = await check(printing(recorded("idle")), {}, { cards: [name] });
      expect(result).toMatchObject({
        verdict: "pass",
        accepted_mode: "empty_process_list",
        cards: [{ name: "NVIDIA H200" }],
      });
    }
  });

  it("is busy with a process that holds memory", async () => {
    const { cards } = await check(printing(recorded("busy")));
    expect(cards).toMatchObject([
      { state: "busy", processes: [{ pid: 723, name: "python3", memory_bytes: 2658 * 2 ** 20 }] },
    ]);
    expect(cards[0].tolerance_bytes).toBe(64 * 2 ** 20);
  });

  it("never passes that card with any stretch of the report cut out", async () => {
    const xml = recorded("busy");
    const observer = printing(xml);
    await fc.assert(
      fc.asyncProperty(fc.nat(xml.length), fc.integer({ min: 1, max: 400 }), async (from, length) => {
        observer.prints("report", xml.slice(0, from) + xml.slice(from + length));
        return (await check(observer)).verdict !== "pass";
      }),
      { seed: 1, numRuns: 20 },
    );
  });

  it("is busy when a container hides that process", async () => {
    const hidden = recorded("busy").replace(/<process_info>.*<\/process_info>/s, "");
    expect((await check(printing(hidden))).cards).toMatchObject([{ state: "busy", unexplained_bytes: 2667 * 2 ** 20 }]);
  });

  it.each([
    ["no process list", (xml) => xml.replace("<processes>", "<processes>N/A")],
    ["no used memory", (xml) => xml.replace("<used>0 MiB", "<used>Insufficient Permissions")],
    ["a report cut short", (xml) => xml.slice(0, -200)],
    ["a driver that does not answer", () => "NVIDIA-SMI has failed because it could not reach the driver"],
  ])("is unknown with %s", async (_name, spoil) => {
    expect((await check(printing(spoil(recorded("idle"))))).verdict).toBe("unknown");
  });
});

it("takes no empty list of cards for proof that none is in use", async () => {
  const observer = idleArcMachine();
  observer.does("discovery", "exit 9");
  expect((await check(observer, {}, { cards: [] })).verdict).toBe("unknown");
});

it("refuses a section that was not parsed", () => {
  expect(() => planPreflight({ idle: "1s" })).toThrow("window_ms: expected number");
});
