import { preflightObservationsSchema, preflightSectionSchema } from "@lanegate/schema";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { idleArcMachine, standInObserver, statsUsing } from "#testing/observer";
import { discoverCards, judgePreflight, observePreflight, planPreflight, selectCards } from "./index.js";

const MIB = 2 ** 20;

async function check(observer, section = {}) {
  const plan = planPreflight(preflightSectionSchema.parse({ observer_path: observer.path, idle: 0, ...section }));
  const observations = preflightObservationsSchema.parse(await observePreflight(plan));
  return { ...judgePreflight(plan, observations), plan, observations };
}

describe("nvidia-smi", () => {
  const memory = (used) => `<fb_memory_usage><total>N/A</total><used>${used}</used></fb_memory_usage>`;
  const slice = (id, used) => `<mig_device><gpu_instance_id>${id}</gpu_instance_id>${memory(used)}</mig_device>`;
  function card({ used = "N/A", slices = [], processes = "", top = "" }) {
    const observer = standInObserver("nvidia-smi");
    const body = `<mig_devices>${slices.join("")}</mig_devices>${memory(used)}<processes>${processes}</processes>`;
    observer.prints("version", "");
    observer.prints("report", `<nvidia_smi_log>${top}<gpu id="00000000:07:00.0">${body}</gpu></nvidia_smi_log>`);
    return observer;
  }

  it.each([
    ["one full slice", [slice(1, "12 MiB"), slice(2, "31000 MiB")], "busy", 31012],
    ["two compute instances of one slice", [slice(1, "9000 MiB"), slice(1, "9000 MiB")], "busy", 9000],
    ["seven idle slices", [1, 2, 3, 4, 5, 6, 7].map((id) => slice(id, "13 MiB")), "idle", 91],
    ["an unreadable slice", [slice(1, "12 MiB"), slice(2, "N/A")], "unknown", 12],
    ["an unreadable slice beside a full one", [slice(1, "900 MiB"), slice(2, "N/A")], "busy", 900],
  ])("adds up MIG with %s", async (_name, slices, state, mib) => {
    const { cards } = await check(card({ used: "Insufficient Permissions", slices }));
    expect(cards).toMatchObject([{ state, memory_used_bytes: mib * MIB }]);
  });

  it("names the way on for a card that tells no memory, and still sees a process there", async () => {
    expect(await check(card({}))).toMatchObject({
      verdict: "unknown",
      headline: expect.stringContaining("--processes-only"),
    });
    const trusting = await check(card({}), { processes_only: true });
    expect(trusting).toMatchObject({ verdict: "pass", plan: { schema_version: 2 } });
    expect(trusting.warnings[0]).toContain("by its listed processes alone");
    const processes = "<process_info><pid>4999999</pid></process_info>";
    expect((await check(card({ processes }), { processes_only: true })).verdict).toBe("fail");
    expect((await check(card({ processes: "N/A" }), { processes_only: true })).verdict).toBe("unknown");
  });

  it.each(["", "<driver_version>Deprecated</driver_version>"])("reads the KMD version after `%s`", async (old) => {
    const { path } = card({ top: `${old}<kmd_version>610.43.02</kmd_version>` });
    const { cards } = await discoverCards({ plan: planPreflight({ observer_path: path }) });
    expect(cards[0].driver_version).toBe("610.43.02");
  });
});

describe("Intel", () => {
  it("does not believe 0 MiB used while other users' processes are unreadable", async () => {
    const observer = idleArcMachine();
    observer.prints("stats0", statsUsing(0, 0));
    const { plan, observations } = await check(observer);
    const statesWith = (unreadable_processes, schema_version = 2) => {
      const looks = observations.looks.map((look) => ({ ...look, unreadable_processes }));
      return judgePreflight(plan, { ...observations, schema_version, looks }).cards.map(({ state }) => state);
    };
    expect(statesWith(40)).toEqual(["unknown", "idle", "idle", "idle"]);
    expect([statesWith(0)[0], statesWith(40, 1)[0]]).toEqual(["idle", "idle"]);
  });

  it("numbers an integrated GPU last, as the runtime does", () => {
    const listed = ["0000:00:02.0", "0000:03:00.0", "0000:07:00.0"].map((id, index) => {
      return { id, kind: "intel", name: "", pci_address: id, uuid: null, index };
    });
    const numbered = () => selectCards(listed, ["0", "1", "2"]).map(({ id }) => id.slice(5, 7));
    expect(numbered()).toEqual(["03", "07", "00"]);
    vi.stubEnv("ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1");
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(numbered()).toEqual(["00", "03", "07"]);
  });
});

describe("amd-smi, on made-up output", () => {
  const NONE = [{ process_info: "No running processes detected" }];
  const mb = (value) => ({ value, unit: "MB" });
  function machine({ used = 283, process_list = NONE, wrap = (rows) => ({ gpu_data: rows }) } = {}) {
    const observer = standInObserver("amd-smi");
    observer.prints("version", "AMDSMI Tool: 26.0.2+39589fda | AMDSMI Library version: 26.0.2 | ROCm version: 7.0.2");
    observer.prints("list", `A notice.\n${JSON.stringify([{ gpu: 0, bdf: "0000:0c:00.0", uuid: "N/A" }])}`);
    observer.prints("static", wrap([{ gpu: 0, asic: { market_name: "MI300X" }, driver: "N/A" }]));
    observer.prints("metric", wrap([{ gpu: 0, mem_usage: { total_vram: mb(196592), used_vram: mb(used) } }]));
    observer.prints("process", [{ gpu: 0, process_list }]);
    return observer;
  }

  it.each([(rows) => rows, undefined])("passes an idle card, in the shapes of ROCm 6 and 7", async (wrap) => {
    expect(await check(machine({ wrap }))).toMatchObject({
      verdict: "pass",
      cards: [{ id: "0000:0c:00.0", name: "MI300X", memory_used_bytes: 283 * MIB }],
      observations: { observers: [{ name: "amd-smi", version: "26.0.2+39589fda" }] },
    });
  });

  it("is busy with a process, or with memory that none explains", async () => {
    const process_info = { name: "N/A", pid: 4999999, memory_usage: { vram_mem: { value: 5 * MIB, unit: "B" } } };
    expect((await check(machine({ process_list: [{ process_info }] }))).cards).toMatchObject([
      { state: "busy", processes: [{ pid: 4999999, memory_bytes: 5 * MIB }] },
    ]);
    expect((await check(machine({ used: 9000 }))).verdict).toBe("fail");
  });

  it.each([
    ["process", [{ gpu: 0, process_list: [{ process_info: "N/A" }] }]],
    ["process", [{ gpu: 0 }]],
    ["process", []],
    ["process", "Traceback"],
    ["metric", [{ gpu: 0, mem_usage: "N/A" }]],
    ["metric", { error: "no permission", code: -1 }],
  ])("is unknown when %s prints %j", async (command, output) => {
    const observer = machine();
    observer.prints(command, output);
    expect((await check(observer)).verdict).toBe("unknown");
  });
});
