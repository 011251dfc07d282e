import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { describeWithShared, REPO_ROOT, sharedPath } from "#testing/needs";
import { formatPath, kvAnalysisSchema, laneRecordSchema, parseJson, validateValue } from "./index.js";

const SEEDS = { lost: "000_eaf49fa9043fa41a", stage0: "001_900e7a5e856c4bb4", kv: "002_f658f34b47873465" };
const seed = (name) => parseJson(readFileSync(sharedPath(`seeds/${SEEDS[name]}.txt`), "utf8"));
const faultPaths = (record) => validateValue(record).faults.map(({ path }) => formatPath(path));

function changed(name, path, value) {
  const record = seed(name);
  const steps = Array.isArray(path) ? path : path.split(".");
  steps.slice(0, -1).reduce((node, step) => node[step], record)[steps.at(-1)] = value;
  return record;
}

function* leafPaths(node, path = []) {
  if (typeof node !== "object") yield path;
  else for (const key of Object.keys(node)) yield* leafPaths(node[key], [...path, Array.isArray(node) ? +key : key]);
}

describeWithShared("the labs' records", () => {
  it.each([
    ["lost", laneRecordSchema],
    ["stage0", laneRecordSchema],
    ["kv", kvAnalysisSchema],
  ])("%s is valid and writes back whole, with keys that we do not know", (name, schema) => {
    expect(faultPaths(seed(name))).toEqual([]);
    const extended = { ...seed(name), lab_note: { kept: [1] } };
    expect(JSON.parse(JSON.stringify(schema.parse(extended)))).toEqual(extended);
  });

  it.each(Object.keys(SEEDS))("every field of %s has a type", (name) => {
    for (const path of leafPaths(seed(name))) expect(faultPaths(changed(name, path, {}))).toContain(formatPath(path));
  });

  it.each([
    ["stage0", "fixture.pre_timing_epochs", 255, "fixture.epochs"],
    ["stage0", "fixture.coverage.uint16_patterns_present", 65535, "fixture.coverage.all_65536"],
    ["stage0", "fixture.coverage.all_local", false, "fixture.coverage.all_local"],
    ["stage0", "fixture.hashes_match_manifest", false, "fixture.hashes_match_manifest"],
    ["stage0", "operational_preflight.foreign_processes", 1, "operational_preflight.foreign_processes"],
    ["stage0", "operational_preflight.device_ids", [0, 1, 2, 2], "operational_preflight.device_ids"],
    ["stage0", "operational_preflight.row_count", 3, "operational_preflight.row_count"],
    ["stage0", "candidate.device_primitive_executed", true, "status"],
    ["lost", "candidate.measured", true, "candidate.measured"],
    ["lost", "candidate.imported", true, "actions_not_performed[0]"],
    ["lost", "decision.rerun_allowed", true, "decision.rerun_allowed"],
    ["lost", "decision.component_conclusion", "slower", "decision.component_conclusion"],
    ["kv", "stages.pressure.actual_prompt_sum", 311645, "stages.pressure.actual_prompt_sum"],
    ["kv", "stages.warm.done.0.result.prefix_cache_hit_tokens", 5, "stages.warm.done[0].result.prompt_tokens"],
    ["kv", "stages.changed.start_ids.1", 999, "stages.changed.start_ids[1]"],
    ["kv", "stages.changed.start_ids.1", 185, "stages.changed.done[1].id"],
  ])("in %s, %s = %j is a fault at %s", (name, path, value, faultPath) => {
    expect(faultPaths(changed(name, path, value))).toContain(faultPath);
  });

  it.each([
    ["2026-07-24 05:04:30.123456-04:00", []],
    ["2026-07-24T05:04:30-0400", []],
    ["2026-07-24T05:04:30", ["execution.observed_local"]],
    ["2026-02-30T05:04:30-04:00", ["execution.observed_local"]],
  ])("the time %s has the faults %j", (time, faults) => {
    expect(faultPaths(changed("lost", "execution.observed_local", time))).toEqual(faults);
  });
});

it.each([null, [], "text", { other: 1 }])("says what it expected of %j", (value) => {
  expect(validateValue(value)).toMatchObject({
    kind: null,
    faults: [{ message: expect.stringContaining("lane record") }],
  });
});

it.each([{ status: "new" }, { journal_sha256: "new" }, { files: "new" }, { workload: "new" }, { lane: "new" }])(
  "says of a newer format with %j only that it is newer",
  (mark) => {
    const { faults } = validateValue({ schema_version: 99, ...mark, added: true });
    expect(faults).toEqual([{ path: ["schema_version"], message: expect.stringContaining("upgrade Lanegate") }]);
  },
);

it.each([
  "packets/1/campaign.json",
  "packets/1/kernel.json",
  "evidence/prepare-1/plan.json",
  "evidence/run-1/kernel.json",
])("sends %s to `verify`", (path) => {
  const value = parseJson(readFileSync(`${REPO_ROOT}/fixtures/work-directories/0.1.0/${path}`, "utf8"));
  expect(validateValue(value).faults).toEqual([{ path: [], message: expect.stringContaining("lanegate verify") }]);
});
