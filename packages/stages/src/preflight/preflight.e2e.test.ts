import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { freeze, prepare, run, verify } from "@lanegate/campaign";
import { sha256 } from "@lanegate/host";
import { validateValue } from "@lanegate/schema";
import { describe, expect, it, vi } from "vitest";
import { ARC_ADDRESSES, idleArcMachine, psRow, psWithSelf } from "#testing/observer";
import { useOwnState } from "#testing/state";
import { fakeLane } from "../../../campaign/src/testing/fake-lane.js";
import { fakeHarness } from "../../../campaign/src/testing/fake-stages.js";
import { idleCheck } from "./index.js";

useOwnState();

const harness = { ...fakeHarness, idleCheck };

/** The real idle check around fake stages, whose workers open the cards 0000:01:00.0 to 0000:04:00.0. */
async function frozenLane(yaml = "") {
  const observer = idleArcMachine();
  const device_list = [1, 2, 3, 4].map((bus, device_id) => ({ device_id, pci_bdf_address: `0000:0${bus}:00.0` }));
  observer.prints("discovery", { device_list });
  const preflight = `preflight: { observer_path: "${observer.path}", idle: 300ms }\n`;
  const lane = fakeLane({ yaml: `devices: [1, 2, 3, 4]\n${preflight}${yaml}` });
  const { record: prepared } = await prepare(lane.file, harness);
  await freeze(lane.file, harness);
  return { ...lane, observer, prepared, run: async () => (await run(lane.file, harness)).record };
}

describe("a campaign on four cards", () => {
  it("passes with only the observer's own rows, and records that in the labs' words", async () => {
    const { prepared, observer, dir, run } = await frozenLane();
    for (const record of [prepared, await run()]) {
      expect(record).toMatchObject({
        verdict: "pass",
        gpu_count: 4,
        operational_preflight: {
          status: "passed",
          accepted_mode: "self_observer_rows",
          row_count: 4,
          device_ids: [0, 1, 2, 3],
          foreign_processes: 0,
        },
        installed_schema_fixture: {
          observer_sha256: sha256(readFileSync(observer.path)),
          top_level_key: "device_util_by_proc_list",
        },
      });
      expect(record.operational_preflight.sha256).toBe(
        sha256(readFileSync(join(dir, record.operational_preflight.artifact))),
      );
      expect(validateValue(record).faults).toEqual([]);
    }
    expect((await verify(dir, harness)).verdict).toBe("pass");
  });

  it("loses nothing to a busy card", async () => {
    const { observer, run, loads } = await frozenLane();
    observer.prints("ps", psWithSelf(psRow(1, 4_999_999, "python", 263560)));
    expect(await run()).toMatchObject({
      verdict: "fail",
      root_cause: {
        classification: "foreign_process_on_card",
        post_failure_rows: 5,
        post_failure_process_name: "python",
      },
    });
    expect(loads()).toEqual([]);
    observer.prints("ps", psWithSelf());
    expect((await run()).verdict).toBe("pass");
  });

  it("names both keys when the observer prints a shape that it does not know", async () => {
    const { observer, run, dir } = await frozenLane("consume: at-start\n");
    observer.prints("ps", { process_list: [] });
    expect(await run()).toMatchObject({
      verdict: "unknown",
      decision: { component_conclusion: "unmeasured" },
      root_cause: {
        classification: "frozen_idle_parser_schema_mismatch",
        expected_top_level_key: "device_util_by_proc_list",
        observed_top_level_key: "process_list",
      },
    });
    expect((await verify(dir, harness)).verdict).toBe("pass");
  });

  it("does not run with another observer than the one that was rehearsed", async () => {
    const { observer, run, loads } = await frozenLane();
    appendFileSync(observer.path, "# upgraded\n");
    expect(await run().then(({ root_cause }) => root_cause.message, String)).toContain("xpu-smi sha256");
    expect(loads()).toEqual([]);
  });
});

describe("which cards a campaign watches", () => {
  const CPU = { id: "cpu", kind: "cpu", name: "a CPU", pci_address: null, uuid: null };

  async function watched(keys, opened) {
    const observer = idleArcMachine();
    vi.stubEnv("PATH", `${observer.dir}:${process.env.PATH}`);
    const campaign = { profile: "quick", preflight: {}, ...keys };
    const context = { campaign, baseDir: observer.dir, cacheDir: observer.dir };
    const { plan, cards } = await idleCheck.plan(context, opened);
    const request = { cards: opened.length > 0 ? opened : cards, windowMs: 0, settle: false };
    const observations = await idleCheck.observe(plan, request, context);
    expect(observations.storage.path).toBe(".");
    return observations.cards.filter(({ kind }) => kind === "intel").map(({ id }) => id);
  }

  it.each([
    ["none on the CPU backend", {}, [CPU], []],
    ["those of an observer that it names", { preflight: { observer: "xpu-smi" } }, [CPU], ARC_ADDRESSES],
    ["all for a server", { kv: {} }, [], ARC_ADDRESSES],
    ["a server's devices", { kv: {}, devices: ["2"] }, [], [ARC_ADDRESSES[2]]],
    ["none for a server on the CPU", { kv: {}, devices: ["cpu"] }, [], []],
  ])("%s", async (_name, keys, opened, ids) => {
    expect(await watched(keys, opened)).toEqual(ids);
  });
});
