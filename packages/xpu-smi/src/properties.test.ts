import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse, parseDump, streamDump, XpuSmiError } from "./index.js";
import { borderless, json, padded } from "./testing/render.js";
import { SAMPLES } from "./testing/samples.js";

const check = (property, numRuns = 200) => fc.assert(property, { seed: 20260724, numRuns });

async function streamed(source, options) {
  const rows = [];
  for await (const row of streamDump(source, options)) rows.push(row);
  return rows;
}

/** A result that survives JSON, or the package's own error. */
function survives(text) {
  let result: unknown;
  try {
    result = parse(text);
  } catch (error) {
    if (error instanceof XpuSmiError) return;
    throw error;
  }
  JSON.stringify(result, (key, value) => {
    if (value === undefined || (typeof value === "number" && !Number.isFinite(value)))
      throw new Error(`${key} is ${value}`);
    return value;
  });
}

describe("render, then parse", () => {
  const name = fc.oneof(
    fc.string({ minLength: 1, maxLength: 45 }),
    fc.constantFrom("xpu-smi", "Error: x", "me@box:~$", "[Error] y", "12 34"),
  );
  const row = fc.record({
    pid: fc.integer({ min: 1, max: 4194304 }),
    name: name.map((text) => text.trim().replace(/\^C/g, "")).filter(Boolean),
    deviceId: fc.nat(15),
    shared: fc.nat(1e8),
    memory: fc.nat(1e9),
  });

  it("ps, in every layout", () =>
    check(
      fc.property(fc.array(row, { minLength: 1, maxLength: 6 }), (rows) => {
        const cells = [
          ["PID", "Command", "DeviceID", "SHR", "MEM"],
          ...rows.map((it) => [it.pid, it.name, it.deviceId, it.shared, it.memory].map(String)),
        ];
        const list = rows.map((it) => ({
          process_id: it.pid,
          process_name: it.name,
          device_id: it.deviceId,
          shared_mem_size: it.shared,
          mem_size: it.memory,
        }));
        const layouts = [
          [padded([10, 20, 15, 15, 15], cells), 1000],
          [padded([10, 30, 15, 15, 15], cells), 1024],
          [borderless(cells), 1024],
          [json({ device_util_by_proc_list: list }), 1024],
        ];
        for (const [text, unit] of layouts) {
          const expected = rows.map(({ shared, memory, ...rest }) => ({
            ...rest,
            sharedMemoryBytes: shared * unit,
            memoryBytes: memory * unit,
          }));
          expect(parse(text).processes).toMatchObject(expected);
        }
      }),
    ));

  it("dump, whole and streamed in pieces of any size", () => {
    const figure = fc.option(fc.nat(99999).map((hundredths) => hundredths / 100));
    const rows = fc.array(fc.record({ deviceId: fc.nat(7), powerWatts: figure, coreTemperatureC: figure }), {
      minLength: 1,
    });
    const form = fc.record({
      missing: fc.constantFrom("", "N/A"),
      end: fc.constantFrom("\n", "\r\n", "\r"),
      encoding: fc.constantFrom("utf8", "utf16le"),
      size: fc.integer({ min: 1, max: 90 }),
    });
    return check(
      fc.asyncProperty(rows, form, async (samples, { missing, end, encoding, size }) => {
        const cell = (value) => (value?.toFixed(2) ?? missing).padStart(4);
        const lines = samples.map(
          (it) =>
            `10:00:00.000, ${String(it.deviceId).padStart(4)}, ${cell(it.powerWatts)}, ${cell(it.coreTemperatureC)}`,
        );
        const bytes = Buffer.from(
          `\ufeff${["Timestamp, DeviceId, GPU Power (W), GPU Core Temperature (Celsius Degree)", ...lines].join(end)}`,
          encoding,
        );
        const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
          bytes.subarray(at * size, (at + 1) * size),
        );
        expect(parseDump(bytes).rows).toMatchObject(samples.map((it) => ({ ...it })));
        expect(await streamed(pieces)).toEqual(parseDump(bytes).rows);
      }),
    );
  });
});

describe("damaged output", () => {
  const sample = fc.constantFrom(...SAMPLES.map(({ text }) => text));

  it("cut anywhere", () => {
    for (const { text } of SAMPLES) for (let end = 0; end < text.length; end += 11) survives(text.slice(0, end));
  });

  it("with pieces replaced", () => {
    const piece = fc.oneof(
      fc.string({ unit: "binary", maxLength: 4 }),
      fc.constantFrom("|", "\n", ",", '"', ": ", "{", "]", "null", "-1", "1e99", "9".repeat(400)),
    );
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(30), piece), { minLength: 1, maxLength: 4 });
    const edited = (text, [at, length, insert]) =>
      text.slice(0, at % (text.length + 1)) + insert + text.slice((at % (text.length + 1)) + length);
    check(
      fc.property(sample, edits, (text, changes) => survives(changes.reduce(edited, text))),
      4000,
    );
  });

  it("with lines of several outputs shuffled", () => {
    const lines = fc.tuple(sample, sample).chain((texts) => fc.shuffledSubarray(texts.join("").split("\n")));
    check(
      fc.property(lines, (some) => survives(some.join("\n"))),
      2000,
    );
  });

  it("with any JSON in place of any value", () => {
    const documents = fc.constantFrom(...SAMPLES.map(({ text }) => text).filter((text) => /^[{[]\n/.test(text)));
    check(
      fc.property(documents, fc.nat(60), fc.jsonValue({ maxDepth: 2 }), (text, nth, value) => {
        let seen = 0;
        survives(JSON.stringify(JSON.parse(text), (_key, old) => (seen++ === nth ? value : old)));
      }),
      3000,
    );
  });

  // Anything quadratic would take hours on these, and so meet the test's time limit.
  it.each([
    " ",
    "1",
    "1 ",
    "a",
    "A ",
    "(",
    "-",
    "|",
    ",",
    '"',
    "\x1b[",
    "\r",
    "Tile 0: ",
    "x: y\n",
    "| a | b |\n",
    "0/",
  ])("with a long run of %j", (unit) => {
    const run = unit.repeat(200_000 / unit.length);
    const oneOfEachKind = new Map(
      SAMPLES.filter(({ text }) => !/^[{[]/.test(text)).map(({ facts, text }) => [facts.kind, text]),
    );
    survives(`${run}x`);
    for (const text of oneOfEachKind.values()) survives(`${text}\n1 ${run}x\n| A${run}x |`);
  });
});

describe("a stream", () => {
  const HEADER = "Timestamp, DeviceId, GPU Power (W)\n";

  it("gives each sample of the other layouts", async () => {
    for (const { text } of SAMPLES.filter(({ facts }) => "rows" in facts))
      expect(await streamed([text])).toEqual(parse(text).rows);
  });

  it("gives a row before the source has ended, and closes the source when left", async () => {
    let closed = false;
    function* endless() {
      try {
        for (yield HEADER; ; ) yield "10:00:00.000, 0, 50.00\n";
      } finally {
        closed = true;
      }
    }
    for await (const row of streamDump(endless())) if (row.powerWatts === 50) break;
    expect(closed).toBe(true);
  });

  it("carries on past errors and torn rows, and reports them", async () => {
    const warnings = [];
    const text = `${HEADER}Error: Device not found\n10:00:00.000, 0, 1.00\n10:00:01.000, 0\n^C`;
    expect(await streamed([text], { onWarning: (it) => warnings.push(it) })).toHaveLength(1);
    expect(warnings).toMatchObject([
      { code: "tool_error", line: 2 },
      { code: "ragged_row", line: 4 },
    ]);
  });

  it("throws when it ends without a row, or a line has no end", async () => {
    await expect(streamed(["Usage: xpu-smi dump [Options]\n"])).rejects.toMatchObject({ code: "usage" });
    await expect(streamed([])).rejects.toMatchObject({ code: "empty" });
    await expect(streamed(["x".repeat(2 ** 21)])).rejects.toMatchObject({ code: "too_large" });
  });
});
