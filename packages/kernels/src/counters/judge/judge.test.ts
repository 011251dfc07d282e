import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Gate, overallVerdict } from "@lanegate/core";
import type { CounterLeg, CountersSection } from "@lanegate/schema";
import { describe, expect, it } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import { OTHER_NAMES } from "../measures.js";
import { type CounterCard, planCounters } from "../plan.js";
import { ncu } from "../profilers/ncu.js";
import { unitrace } from "../profilers/unitrace.js";
import { CONTROL_NAME, legsOf, observed, SHARDED_NAME, unitraceReport } from "../testing/legs.js";
import { judgeCounters } from "./judge.js";

const SHAPES = { control: [{ groups: 8, items: 256 }], candidate: [{ groups: 48, items: 64 }] };
const card = (id: string, vendor: "intel" | "nvidia"): CounterCard => ({
  id,
  device: { kind: "gpu", vendor },
  ...SHAPES,
});
const notPassed = (gates: Gate[]) =>
  gates.filter((gate) => gate.mandatory && gate.verdict !== "pass").map(({ id, verdict }) => `${verdict} ${id}`);
const gateOf = (gates: Gate[], id: string) => gates.find((gate) => gate.id.startsWith(id));

describe("on Intel", () => {
  const plan = planCounters({ calls: 2 }, [card("0", "intel"), card("1", "intel")]);
  const usual = (leg: string) => unitraceReport(leg.startsWith("A") ? CONTROL_NAME : SHARDED_NAME, [{}, {}]);
  /** Only the last candidate leg of the second card differs. */
  const judgeWith = (report: string, changes: Partial<CounterLeg> = {}) => {
    const second = legsOf("1", (leg) => unitrace.parse(leg === "B2" ? report : usual(leg)));
    const changed = second.map((leg) => (leg.leg === "B2" ? { ...leg, calls: 2, ...changes } : leg));
    return judgeCounters(
      plan,
      observed(
        legsOf("0", (leg) => unitrace.parse(usual(leg))),
        changed,
      ),
    );
  };
  const both = (changes: Record<string, number>) => unitraceReport(SHARDED_NAME, [changes, changes]);

  it.each([
    ["memory_bytes", "GPU_MEMORY_BYTE_READ[bytes]", 460_000, 460_001],
    ["memory_bytes", "GPU_MEMORY_BYTE_WRITE[bytes]", 60_000, 60_001],
    ["cache_bytes", "LOAD_STORE_CACHE_BYTE_READ[bytes]", 567_120, 567_121],
    ["cache_bytes", "LOAD_STORE_CACHE_BYTE_WRITE[bytes]", 67_120, 67_121],
    ["active_share", "XVE_ACTIVE[%]", 19.6, 19.59],
    ["occupancy", "XVE_THREADS_OCCUPANCY_ALL[%]", 9.6, 9.59],
    ["stall_share", "XVE_STALL[%]", 60.6, 60.61],
  ])("%s passes with %s at %d, and fails that pair alone at %d", (gate, column, limit, past) => {
    expect(notPassed(judgeWith(both({ [column]: limit })))).toEqual([]);
    expect(notPassed(judgeWith(both({ [column]: past })))).toEqual([`fail ${gate}/A2-B2@1`]);
  });

  it("weights a share by each launch's length", () => {
    const launches = [
      { "GpuTime[ns]": 9000, "XVE_ACTIVE[%]": 10 },
      { "GpuTime[ns]": 1000, "XVE_ACTIVE[%]": 90 },
    ];
    const gate = gateOf(judgeWith(unitraceReport(SHARDED_NAME, launches)), "active_share/A2-B2@1");
    expect(gate).toMatchObject({ verdict: "fail", observed: { candidate: 18 } });
    expect(gate.reason).toContain("XVE_ACTIVE[%]");
    expect(gate.threshold).toEqual({ max_shift_points: 0.5 });
  });

  it.each(["ReportError", "ReportLost", "QuerySplitOccurred", "OverrunOccured", "MidQueryTimer"])(
    "fails a sample with %s set, and then trusts no figure",
    (flag) => {
      const gates = judgeWith(unitraceReport(SHARDED_NAME, [{}, { [flag]: 1 }]));
      expect(gateOf(gates, "valid_samples/A2-B2@1")).toMatchObject({
        verdict: "fail",
        reason: expect.stringContaining(flag),
      });
      expect(gateOf(gates, "memory_bytes/A2-B2@1")?.verdict).toBe("unknown");
    },
  );

  it("takes a brief launch for a fault only under a plan of version 1", () => {
    const brief = unitraceReport(SHARDED_NAME, [{}, { "ResultUncertainty[%]": 40 }]);
    const legs = observed(legsOf("0", (leg) => unitrace.parse(leg === "B1" ? brief : usual(leg))));
    expect(gateOf(judgeCounters(plan, legs), "valid_samples")).toMatchObject({
      verdict: "pass",
      reason: expect.stringContaining("1 so brief"),
    });
    expect(gateOf(judgeCounters({ ...plan, schema_version: 1 }, legs), "valid_samples")?.verdict).toBe("fail");
  });

  it.each([
    [455_000, 464_000, "pass"],
    [455_000, 466_000, "fail"],
    [550_000, 500_000, "unknown"],
  ])("with the control's other leg reading %d, a candidate that reads %d is a %s", (again, bytes, verdict) => {
    const read = { A1: 450_000, B1: bytes, B2: 450_000, A2: again };
    const legs = legsOf("0", (leg) => unitrace.parse(both({ "GPU_MEMORY_BYTE_READ[bytes]": read[leg] })));
    expect(gateOf(judgeCounters(plan, observed(legs)), "memory_bytes/A1-B1@0")?.verdict).toBe(verdict);
  });

  it("reads the names of an Arc A770, which counts no cache bytes", () => {
    const a770 = {
      ...card("0", "intel"),
      device: { kind: "gpu", vendor: "intel", name: "Intel(R) Arc(TM) A770 Graphics" },
    };
    const renamed = (leg: string) =>
      Object.entries(OTHER_NAMES)
        .reduce((report, [name, other]) => report.replace(name, other), usual(leg))
        .replace(/LOAD_STORE_CACHE|ResultUncertainty/g, "Absent");
    const gates = judgeCounters(
      planCounters({ calls: 2 }, [a770]),
      observed(legsOf("0", (leg) => unitrace.parse(renamed(leg)))),
    );
    expect(notPassed(gates)).toEqual([]);
    expect(gateOf(gates, "memory_bytes")?.reason).toContain("GtiReadThroughput[bytes] + GtiWriteThroughput[bytes]");
    expect(gateOf(gates, "cache_bytes")).toMatchObject({ verdict: "unknown", mandatory: false });
  });

  it("fails a spill, another geometry, an extra launch and a missing call", () => {
    expect(notPassed(judgeWith(unitraceReport(SHARDED_NAME, [{}, {}], 32)))).toEqual(["fail spills/A2-B2@1"]);
    expect(notPassed(judgeWith(unitraceReport(CONTROL_NAME, [{}, {}])))).toEqual(["fail geometry/A2-B2@1"]);
    expect(notPassed(judgeWith(unitraceReport(SHARDED_NAME, [{}, {}, {}])))).toContain("fail launches/A2-B2@1");
    expect(notPassed(judgeWith(both({}), { calls: 1 }))).toEqual(["fail calls/A2-B2@1"]);
  });

  it("does not take a launch that the profiler missed for a saving", () => {
    const driver = [{ kernel: "k", groups: 48, items: 64, registers: null, spill_bytes: 0, count: 2 }];
    const gates = judgeWith(unitraceReport(SHARDED_NAME, [{}]), { driver });
    expect(gateOf(gates, "valid_samples/A2-B2@1")?.reason).toContain("the profiler saw 1 launches and the driver 2");
    expect(gateOf(gates, "memory_bytes/A2-B2@1")?.verdict).toBe("unknown");
  });

  it("is unknown, never a pass, where a column or a card is missing", () => {
    expect(notPassed(judgeWith(both({}).replace("XVE_STALL", "EU_STALL")))).toEqual(["unknown stall_share/A2-B2@1"]);
    expect(notPassed(judgeWith(both({}).replace("MidQueryTimer", "X")))).toEqual(["unknown valid_samples/A2-B2@1"]);
    const oneCard = judgeCounters(plan, observed(legsOf("0", (leg) => unitrace.parse(usual(leg)))));
    expect(overallVerdict(oneCard)).toBe("unknown");
  });
});

describe("on NVIDIA, with samples recorded on an H200", () => {
  const recording = readFileSync(join(REPO_ROOT, "fixtures/ncu/h200-three-kernels.csv"), "utf8");
  const legsIn = (report: string) =>
    observed(legsOf("0", (leg) => ncu.parse(report).slice({ A1: 0, A2: 3, B1: 6, B2: 9 }[leg]).slice(0, 3)));
  const legs = legsIn(recording);
  const judge = (section: CountersSection, onCard = card("0", "nvidia")) =>
    judgeCounters(planCounters({ calls: 3, ...section }, [onCard]), legs);

  it("passes the sharded gather, though its achieved occupancy falls", () => {
    const gates = judge({});
    expect(overallVerdict(gates)).toBe("pass");
    expect(gateOf(gates, "occupancy")).toMatchObject({ verdict: "fail", mandatory: false });
    expect(gateOf(gates, "memory_bytes")?.reason).toContain("dram__bytes_read.sum + dram__bytes_write.sum");
  });

  it("holds it to what the campaign adds", () => {
    expect(notPassed(judge({ mandatory: ["occupancy"] }))).toEqual([
      "fail occupancy/A1-B1@0",
      "fail occupancy/A2-B2@0",
    ]);
    expect(notPassed(judge({ max_registers: 31 }))).toContain("fail registers/A1-B1@0");
    expect(notPassed(judge({ mandatory: ["instructions"] }))).toContain("unknown instructions/A1-B1@0");
  });

  it("reads the names of an RTX 50", () => {
    const renamed = legsIn(recording.replaceAll("dram__bytes_", "dram__bytes_op_"));
    const gate = gateOf(judgeCounters(planCounters({ calls: 3 }, [card("0", "nvidia")]), renamed), "memory_bytes");
    expect(gate).toMatchObject({ verdict: "pass", observed: gateOf(judge({}), "memory_bytes")?.observed });
  });

  it("allows each further group one cache line, as the 96 groups of `tuned` need", () => {
    const withGroups = (groups: number, bytes: number) => {
      const [sample] = ncu.parse(recording);
      const values = { ...sample.values, "l1tex__m_xbar2l1tex_read_bytes.sum": bytes - 49_152 };
      return [{ launch: { ...sample.launch, groups }, values }];
    };
    const verdictAt = (groups: number, schema_version = 2) => {
      const seen = legsOf("0", (leg) => (leg.startsWith("A") ? withGroups(8, 541_696) : withGroups(groups, 552_960)));
      const plan = { ...planCounters({ calls: 1 }, [card("0", "nvidia")]), schema_version };
      return gateOf(judgeCounters(plan, observed(seen)), "cache_bytes")?.verdict;
    };
    expect([verdictAt(96), verdictAt(8), verdictAt(96, 1)]).toEqual(["pass", "fail", "fail"]);
  });

  it("asks of a PyTorch arm only what the campaign declares", () => {
    const undeclared = { ...card("0", "nvidia"), control: null, candidate: null };
    expect(notPassed(judge({}, undeclared))).toEqual([]);
    expect(notPassed(judge({ mandatory: ["geometry"] }, undeclared))).toContain("unknown geometry/A1-B1@0");
    const expected = { candidate: { geometry: { groups: 96, items: 128 } } };
    expect(notPassed(judge({ expect: expected }, undeclared))).toContain("fail geometry/A1-B1@0");
  });
});
