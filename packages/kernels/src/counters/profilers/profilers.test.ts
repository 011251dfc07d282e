import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import { CONTROL_NAME, SHARDED_NAME, unitraceReport } from "../testing/legs.js";
import { ncu } from "./ncu.js";
import { unitrace } from "./unitrace.js";

const recording = readFileSync(join(REPO_ROOT, "fixtures/ncu/h200-three-kernels.csv"), "utf8");

describe("Nsight Compute's CSV, recorded on an H200", () => {
  const samples = ncu.parse(recording);

  it("gives each launch its geometry, registers and counters", () => {
    expect(samples).toHaveLength(13);
    expect(samples[6]?.launch).toEqual({ kernel: "narrow", groups: 48, items: 64, registers: 32, spill_bytes: 0 });
    expect(samples[0]?.values).toEqual({
      "gpu__time_duration.sum": 6560,
      "dram__bytes_read.sum": 498_688,
      "dram__bytes_write.sum": 0,
      "l1tex__m_xbar2l1tex_read_bytes.sum": 492_032,
      "l1tex__m_l1tex2xbar_write_bytes.sum": 49_152,
      "sm__cycles_active.avg.pct_of_peak_sustained_elapsed": 4.34,
      "sm__warps_active.avg.pct_of_peak_sustained_active": 10.1,
      "smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct": 84.52,
    });
  });

  it("finds the very spill that ptxas reported", () => {
    expect(samples[12]?.launch).toMatchObject({
      kernel: expect.stringContaining("spilling<48, float>"),
      spill_bytes: 652,
    });
  });

  it("takes n/a for unknown, not for 0", () => {
    expect(ncu.parse(recording.replace('"498,688"', '"n/a"'))[0]?.values["dram__bytes_read.sum"]).toBeNull();
  });

  it("passes the profiler's own error on", () => {
    expect(() => ncu.parse("==PROF== Connected\n==ERROR== ERR_NVGPUCTRPERM - no permission\n")).toThrow(/^ERR_NVGPU/);
  });
});

describe("unitrace's CSV", () => {
  const report = unitraceReport(CONTROL_NAME, [{}, { "XVE_STALL[%]": "-nan" }], 64);
  const samples = unitrace.parse(report);

  it("joins each launch to its kernel's properties", () => {
    const launch = { kernel: "moe::Gather<bfloat16, 10, 8>", groups: 8, items: 256, registers: 128, spill_bytes: 64 };
    expect(samples.map((sample) => sample.launch)).toEqual([launch, launch]);
    expect(samples.map(({ values }) => values["XVE_STALL[%]"])).toEqual([60.1, null]);
  });

  it("reads the same with CRLF, padding or names that are not quoted", () => {
    expect(unitrace.parse(report.replaceAll("\n", " \r\n"))).toEqual(samples);
    expect(unitrace.parse(report.replaceAll('"', ""))).toEqual(samples);
  });

  it("reads a launch's name and metrics from two tables, and skips copies", () => {
    const launch = (name: string, ns: number) =>
      `Kernel, GlobalInstanceId\n"${name}", 1\nGpuTime[ns], XVE_ACTIVE[%]\n${ns}, 5.5\n\n`;
    const found = unitrace.parse(launch("zeCommandListAppendMemoryCopy(H2D)[64]", 1) + launch(SHARDED_NAME, 700));
    expect(found).toMatchObject([{ launch: { groups: 48, spill_bytes: null }, values: { "GpuTime[ns]": 700 } }]);
  });

  it("pauses in the way that the installed release knows", () => {
    expect(unitrace.prefix("u", "/r", "--start-paused  Start paused")).toContain("--start-paused");
    expect(unitrace.prefix("u", "/r", "")).toContain("--conditional-collection");
  });
});

it.each([
  ["ncu", ncu, recording, /^"\d+",.*\n/gm],
  ["unitrace", unitrace, unitraceReport(SHARDED_NAME, [{}, {}, {}]), /^".*",\d+,0,.*\n/gm],
])("reads just the finished rows of a report of %s that was cut short", (_name, profiler, report, finishedRow) => {
  const whole = profiler.parse(report);
  expect(whole.length).toBeGreaterThan(2);
  const property = fc.property(fc.nat(report.length), (length) => {
    const cut = report.slice(0, length);
    expect(profiler.parse(cut)).toEqual(whole.slice(0, cut.match(finishedRow)?.length ?? 0));
  });
  fc.assert(property, { seed: 6, numRuns: 60 });
});
