import { describe, expect, it } from "vitest";
import * as xpuSmi from "./index.js";
import { json } from "./testing/render.js";
import { SAMPLES } from "./testing/samples.js";

const { parse, parsePs, parseQueryGpu, parseStats, parseVersion } = xpuSmi;
const failureOf = (work) => {
  try {
    return work();
  } catch (error) {
    expect(error).toBeInstanceOf(xpuSmi.XpuSmiError);
    return error;
  }
};
const onEachLine = (text, change) => text.split("\n").map(change).join("\n");
const typedParserOf = (kind) => ({ ...xpuSmi })[`parse-${kind}`.replace(/-(.)/g, (_, letter) => letter.toUpperCase())];

const PASTES = {
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "a byte-order mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16 with no mark": (text) => Buffer.from(text.replace(/\r?\n/g, "\r\n"), "utf16le"),
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  colours: (text) => onEachLine(text, (line) => `\x1b[1;32m${line}\x1b[0m`),
  "no trailing space": (text) => onEachLine(text, (line) => line.trimEnd()).trimEnd(),
  "indented in a code fence": (text) => `\`\`\`console\n${onEachLine(text, (line) => `    ${line}`)}\n\`\`\`\n`,
  "no-break spaces": (text) => text.replaceAll("  ", "\u00a0 "),
  "a quoted reply": (text) => onEachLine(text, (line) => `> ${line}`),
  "a CI log": (text) => onEachLine(text, (line) => `2026-01-02T03:04:05.1234567Z ${line}`),
  "a bash prompt": (text) => `(venv) me@box:~/lab$ sudo xpu-smi -j\n[sudo] password for me:\n${text}\nme@box:~/lab$ `,
  "a Fedora prompt": (text) => `[root@box ~]# /usr/bin/xpu-smi stats\n${text}`,
  "a bare prompt": (text) => `$ xpu-smi ps\n${text}\n$`,
  "a zsh prompt": (text) => `➜  lab git:(main) ✗ xpu-smi discovery\n${text}`,
};

describe.each(SAMPLES)("$name", ({ text, facts }) => {
  it("gives its facts, recognised or by its own function", () => {
    expect(parse(text)).toMatchObject({ warnings: [], ...facts });
    expect(typedParserOf(facts.kind)(text)).toEqual(parse(text));
  });

  it("reads the same however it was pasted", () => {
    for (const [how, paste] of Object.entries(PASTES)) expect(parse(paste(text)), how).toEqual(parse(text));
  });

  it("turns stderr between any two lines into warnings", () => {
    const mixed = onEachLine(text, (line) => `[Error] mctp: write failed (%d)\n${line}`);
    const { warnings, ...rest } = parse(mixed);
    expect({ ...rest, warnings: [] }).toEqual(parse(text));
    expect(warnings.map(({ code }) => code)).toEqual(text.split("\n").map(() => "tool_error"));
  });
});

describe("what is no answer", () => {
  it.each([
    ["", "empty"],
    ["me@box:~$ xpu-smi ps\n", "empty"],
    ["null\n", "no_devices"],
    ["Get the topology.\n\nUsage: xpu-smi topology [Options]\n  xpu-smi topology -m\n", "usage"],
    ["Error: Error\n", "tool_error"],
    ["Error: XPUM Service Status Error.\n", "tool_error"],
    ["[Error] No devices found.\n", "tool_error"],
    ["Sysman driver initialization failed.\n", "tool_error"],
    ["query: not yet implemented.\n", "tool_error"],
    ["xpu-smi: error while loading shared libraries: libze_loader.so.1\n", "tool_error"],
    ['{"error": "Unknow operation"}', "tool_error"],
    ['{"device_util_by_proc_list": [{"device_id": 0,', "malformed"],
    ["PID  Command  DeviceID  SHR  MEM\n12  python  0", "malformed"],
    ["Timestamp, DeviceId, GPU Power (W)\n", "malformed"],
    ["{}", "unrecognised_shape"],
    ["[]", "unrecognised_shape"],
    ['{"device_util_by_proc_list": null}', "unrecognised_shape"],
    ['{"device_util_by_proc_list": [7]}', "unrecognised_shape"],
    ['{"device_list": [{"gpu": 0}]}', "unrecognised_shape"],
    ['{"device_list": "none"}', "unrecognised_shape"],
    ["| Device ID | Device Information |\n", "unrecognised_shape"],
    ["index, memory.used [MiB]\n0, 3 MiB\n", "unrecognised_shape"],
    ["hello there", "unrecognised_shape"],
    ["[".repeat(100), "too_large"],
  ])("%j is %s", (text, code) => {
    expect(failureOf(() => parse(text)).code).toBe(code);
  });

  it("keeps the tool's error number", () => {
    expect(failureOf(() => parsePs(json({ errno: 39, error: "No devices found" })))).toMatchObject({ errno: 39 });
  });

  it("names the keys that it expected and those that it saw", () => {
    const error = failureOf(() => parsePs(json({ process_list: [] })));
    expect(error).toMatchObject({ expectedKeys: ["device_util_by_proc_list"], seenKeys: ["process_list"] });
    expect(error.message).toMatch(/device_util_by_proc_list.*process_list/);
    const row = failureOf(() => parse(json({ device_util_by_proc_list: [{ pid: 4, device_id: 0 }] })));
    expect(row).toMatchObject({ expectedKeys: ["process_id"], seenKeys: ["pid", "device_id"] });
  });

  it("refuses another command's output", () => {
    for (const { text } of SAMPLES.filter(({ facts }) => facts.kind !== "stats")) {
      expect(failureOf(() => parseStats(text)).code, text).toBe("unrecognised_shape");
    }
  });

  it.each(['{"device_list": null}', "No device discovered", "No GPU devices found."])(
    "%s warns of no devices",
    (text) => {
      expect(parse(text)).toMatchObject({ devices: [], warnings: [{ code: "no_devices" }] });
    },
  );
});

describe("units, options and leftovers", () => {
  const ps = json({ device_util_by_proc_list: [{ device_id: 0, mem_size: 3, process_id: 8, process_name: "x" }] });

  it("says what it assumed, unless it is told the version", () => {
    const read = (version) => {
      const { processes, assumptions } = parsePs(ps, { version });
      return [processes[0].memoryBytes, assumptions.length];
    };
    expect([undefined, "1.2.42", "v1.3.0", "2", "1.x"].map(read)).toEqual([
      [3072, 1],
      [3000, 0],
      [3072, 0],
      [3072, 0],
      [3072, 1],
    ]);
    expect(parsePs(ps).processes[0].sharedMemoryBytes).toBeNull();
  });

  it("keeps unknown keys and unreadable values", () => {
    const device = '{"device_name": "B70", "number_of_eus": "many", "__proto__": {"x": 1}, "later": true}';
    const [{ euCount, extra }] = parse(device).devices;
    expect([euCount, JSON.stringify(extra)]).toEqual([
      null,
      '{"number_of_eus":"many","__proto__":{"x":1},"later":true}',
    ]);
    const stats = json({ device_id: 0, device_level: [{ metrics_type: "XPUM_STATS_LATER", value: 2 }] });
    expect(parse(stats).devices[0].extra).toEqual({ XPUM_STATS_LATER: 2 });
  });

  it("gives no total when a tile's figure is missing", () => {
    const text = "| Device ID | 0 |\n| GPU Memory Used (MiB) | Tile 0: 10; Tile 1: N/A |";
    expect(parse(text).devices[0].memoryUsedBytes).toBeNull();
  });

  it("reads rows without a header from the columns that it is given", () => {
    const { rows } = parseQueryGpu("0, 12.5\n1, N/A\n", { columns: ["index", "power.draw"] });
    expect(rows).toMatchObject([
      { deviceId: 0, powerWatts: 12.5 },
      { deviceId: 1, powerWatts: null },
    ]);
  });

  it("reads CSV as a spreadsheet saves it", () => {
    const dump = "DEVICEID\tTIMESTAMP\tGPU POWER (W)\tGPU FREQUENCY (MHZ)\n0\t10:00:00.000\t43.7\t\n";
    expect(parse(dump).rows).toMatchObject([{ deviceId: 0, powerWatts: 43.7, frequencyMHz: null }]);
    expect(parse("INDEX,POWER.DRAW (W),Run name,\n0,43.7,warm,\n").rows).toMatchObject([
      { deviceId: 0, powerWatts: 43.7, extra: { "Run name": "warm" } },
    ]);
    expect(parse("device id;device name;\n0;A310;\n;;\n").devices).toMatchObject([{ deviceId: 0, name: "A310" }]);
  });

  it("finds its command in a paste of several, and warns of the rest", () => {
    const paste = `$ xpu-smi -v\nCLI:\n    Version: 1.3.1.20250101\n$ xpu-smi ps -j\n${ps}`;
    expect(parsePs(paste)).toMatchObject({ processes: [{ pid: 8 }], warnings: [{ code: "further_output", line: 2 }] });
    expect(parseVersion(paste).version).toBe("1.3.1");
  });

  it("parts any two answers that follow each other with no prompt", () => {
    const tables = SAMPLES.filter(({ text }) => !/^[{[]/.test(text));
    const withTitles = new Map(tables.toReversed().map((sample) => [sample.facts.kind, sample]));
    for (const first of SAMPLES) {
      for (const second of [...withTitles.values()].filter(({ facts }) => facts.kind !== first.facts.kind)) {
        const [both, name] = [`${first.text}\n${second.text}`, `${first.name}, then ${second.name}`];
        const warnings = [expect.objectContaining({ code: "further_output" })];
        expect(parse(both), name).toEqual({ ...parse(first.text), warnings });
        expect(typedParserOf(second.facts.kind)(both), name).toEqual({ ...parse(second.text), warnings });
      }
    }
    expect(parsePs(json({ device_id: 0, device_level: [] }) + ps).processes).toMatchObject([{ pid: 8 }]);
  });

  it("keeps unknown keys beside a list", () => {
    expect(parse(json({ device_util_by_proc_list: [], partial: true })).extra).toEqual({ partial: true });
    expect(parse(json({ count: 1, device_list: [{ device_name: "B70" }] })).extra).toEqual({ count: 1 });
  });

  it("does not take a command for discovery because it names its device", () => {
    expect(parse(json({ device_id: 0, device_name: "B70", tile_config_data: [] })).kind).toBe("config");
  });

  it("reads JSON with a library's words inside it, or a prompt right behind it", () => {
    const mixed = ps.replace('"mem_size": 3,', '"mem_size": 3,\nlibva info: VA-API version 1.22');
    expect(parse(mixed)).toEqual({ ...parse(ps), warnings: [expect.objectContaining({ code: "ignored_line" })] });
    for (const tail of ["me@box:~$ ", "me@box:~$ xpu-smi ps"]) expect(parse(ps.trimEnd() + tail)).toEqual(parse(ps));
  });

  it("gives no figure from a row that was cut short", () => {
    expect(parse("| Device ID | 0 |\n| GPU Power (W) | 15 |\n| GPU Memory Used (MiB) | 26")).toMatchObject({
      devices: [{ powerWatts: 15, memoryUsedBytes: null }],
      warnings: [{ code: "ragged_row", line: 3 }],
    });
  });

  it("tells a torn row of ps from the words after the table", () => {
    const header = "PID  Command  DeviceID  SHR  MEM\n";
    expect(parse(`${header}exit=0\n`)).toMatchObject({ processes: [], warnings: [{ code: "ignored_line" }] });
    expect(parse(`${header}7  a  0  0  1\n12  python  0`).warnings).toMatchObject([{ code: "ragged_row" }]);
  });

  it("reads a list that wraps without its comma, and a unit after two spaces", () => {
    const config = [
      "| Device Type | Device ID/Tile ID | Configuration |",
      "| GPU | 0/0 | GPU Max Frequency(MHz): 900.0 |",
      "| | | Valid Options: 600,700 |",
      "| | | 800, |",
      "| | | 900 |",
    ];
    expect(parse(config.join("\n")).devices[0].tiles[0].frequencyOptionsMHz).toEqual([600, 700, 800, 900]);
    const health = "| 3. GPU Power | Status: Ok |\n| | Throttle Threshold: 75  watts |";
    expect(parse(health).devices[0].power.throttleThreshold).toBe(75);
  });

  it("joins the documents of a loop over devices", () => {
    const loop =
      [0, 1].map((device_id) => json({ device_id, device_level: [] })).join("") + json({ error: "Device not found" });
    expect(parse(loop)).toMatchObject({
      devices: [{ deviceId: 0 }, { deviceId: 1 }],
      warnings: [{ code: "tool_error" }],
    });
  });
});

it.each([";", "\t"])("reads decimal commas where a spreadsheet separated with %j", (separator) => {
  const dump = "Timestamp, DeviceId, GPU Power (W), GPU Memory Used (MiB)\n05:05:55.643, 0, 51.76, 26433.5\n";
  expect(parse(dump.replaceAll(", ", separator).replace(/\.(?=76|5\n)/g, ","))).toEqual(parse(dump));
});
