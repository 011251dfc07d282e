import { bordered, borderless, json, padded } from "./render.js";

/** Output of each format, laid out as the tool's source lays it out, with the facts that it holds. */
export interface FormatSample {
  readonly name: string;
  readonly text: string;
  readonly facts: { kind: string } & Record<string, unknown>;
}

const MIB = 2 ** 20;
export const SAMPLES: FormatSample[] = [];

/** Every layout of one answer must give the same facts. */
function sample(facts: FormatSample["facts"], layouts: Record<string, string>): void {
  for (const [layout, text] of Object.entries(layouts)) SAMPLES.push({ name: `${facts.kind}: ${layout}`, text, facts });
}

const CARD = "Intel(R) Arc(TM) A770 Graphics";
const cardRows = [
  ["1", `Device Name: ${CARD}`],
  ["", "UUID: 00000000-0000-0004-0000-000856a08086"],
  ["", ""],
  ["", "PCI BDF Address: 0000:04:00.0"],
  ["", "PCIe Generation: -1"],
  ["", "Memory Physical Size: 16288.00 MiB"],
];
const card = { device_id: 1, device_name: CARD, pci_bdf_address: "0000:04:00.0" };
const cardLabels = ["Device ID", "Device Name", "PCI BDF Address", "Memory Physical Size"];
sample(
  {
    kind: "discovery",
    devices: [
      {
        deviceId: 1,
        name: CARD,
        bdf: "0000:04:00.0",
        memoryTotalBytes: 16288 * MIB,
        memoryFreeBytes: null,
        pcieGeneration: null,
      },
    ],
  },
  {
    "1.x detail": bordered([9, 84], [["Device ID", "Device Information"], "rule", ...cardRows]),
    "wrapped detail": bordered(
      [9, 40],
      [["Device ID", "Device Information"], "rule", ...cardRows.filter(([, cell]) => !cell.startsWith("UUID"))],
    ),
    "2.x detail": borderless([["Device ID", "Device Information"], ...cardRows]),
    "1.x detail JSON": json({ ...card, memory_physical_size_byte: "17079205888", pcie_generation: "-1" }),
    "2.x detail JSON": json({
      ...card,
      memory_physical_size_byte: 17079205888,
      memory_physical_size: "16288.00 MiB",
      memory_free_size_byte: "0",
    }),
    "1.x dump": `${cardLabels.join(",")}\n1,"${CARD}","0000:04:00.0","16288.00 MiB"\n`,
    "2.x dump": `${cardLabels.join(", ")}\n1, ${CARD}, 0000:04:00.0, 16288.00 MiB\n`,
    "2.x dump JSON": json({ heading: cardLabels.slice(1), 1: [CARD, "0000:04:00.0", "16288.00 MiB"] }),
  },
);
sample(
  { kind: "discovery", devices: [{ deviceId: 1 }, { deviceId: null, gfxFirmwareStatus: "GPU in bad state" }] },
  {
    "a broken card in JSON": json({
      device_list: [card, { pci_bdf_address: "0000:09:00.0", gfx_firmware_status: "GPU in bad state" }],
    }),
    "a broken card in CSV": 'Device ID,GFX Firmware Status\n1,"normal"\nN/A,"GPU in bad state"\n',
  },
);

const LONG_NAME = "a server with a very long name 3.12";
const psRows = [
  ["PID", "Command", "DeviceID", "SHR", "MEM"],
  ["71", LONG_NAME, "1", "4", "2000"],
  ["9", "", "10", "0", "0"],
];
const psFacts = (unit: number) => ({
  kind: "ps",
  memoryUnitBytes: unit,
  processes: [
    { pid: 71, name: LONG_NAME, deviceId: 1, sharedMemoryBytes: 4 * unit, memoryBytes: 2000 * unit },
    { pid: 9, name: null, deviceId: 10, memoryBytes: 0 },
  ],
});
sample(psFacts(1000), { "1.2 table": padded([10, 20, 15, 15, 15], psRows) });
sample(psFacts(1024), { "1.3 table": padded([10, 30, 15, 15, 15], psRows), "2.x table": borderless(psRows) });
sample(
  {
    kind: "ps",
    assumptions: [],
    processes: [{ name: "/usr/bin/python3", engines: ["compute", "copy"], extra: { later: [1] } }],
  },
  {
    "2.x JSON": json({
      device_util_by_proc_list: [
        {
          process_id: 5,
          process_name: "/usr/bin/python3",
          device_id: 0,
          engines: 18,
          shared_mem_size: 0,
          mem_size: 1,
          later: [1],
        },
      ],
    }),
  },
);

const metric = (name: string, value: number) => ({ metrics_type: `XPUM_STATS_${name}`, value });
const sampled = (current: number) => ({ avg: 7, min: 1, max: 900, current });
const sampledText = (tile: number, current: number) => `Tile ${tile}: avg: 7, min: 1, max: 900, current: ${current}`;
const longStats = [
  ["Device ID", "2"],
  ["GPU Utilization (%)", "Tile 0: 10"],
  ["", "Tile 1: 30"],
  ["Mem Errors Correctable", "Tile 0: 1, Tile 1: 2, total: 3"],
  ["GPU Power (W)", "N/A"],
  ["GPU Core Temperature", sampledText(0, 40)],
  ["", sampledText(1, 55)],
  ["(Degrees Celsius)", ""],
  ["GPU Memory Read (kB/s)", sampledText(0, 3)],
  ["", sampledText(1, 4)],
  ["GPU Memory Used (MiB)", sampledText(0, 100)],
  ["", sampledText(1, 28)],
  ["Compute Engine Util (%)", "Engine 0: 5.0, Engine 1: 6.0"],
];
const tileOf1x = (tile_id: number, [load, errors, heat, read, used]: number[]) => ({
  tile_id,
  data_list: [
    metric("GPU_UTILIZATION", load),
    metric("RAS_ERROR_CAT_NON_COMPUTE_ERRORS_CORRECTABLE", errors),
    metric("GPU_CORE_TEMPERATURE", heat),
    metric("MEMORY_READ_THROUGHPUT", read),
    metric("MEMORY_USED", used),
  ],
});
const statsOf2x = {
  device_index: 2,
  utilization: {
    gpu_percent: { tile_0: 10, tile_1: 30 },
    compute_engines: { engine_0: sampled(5), engine_1: sampled(6) },
  },
  temperature: { gpu_core_celsius: { tile_0: sampled(40), tile_1: sampled(55) } },
  memory: {
    used_mib: { tile_0: sampled(100), tile_1: sampled(28) },
    read_kbps: { tile_0: sampled(3), tile_1: sampled(4) },
  },
  ras_errors: {
    "Mem Errors": {
      correctable_total: 3,
      uncorrectable_total: 0,
      total: 3,
      tiles: { tile_0: { correctable: 1 }, tile_1: { correctable: 2 } },
    },
  },
};
sample(
  {
    kind: "stats",
    devices: [
      {
        deviceId: 2,
        utilizationPercent: 20,
        powerWatts: null,
        coreTemperatureC: 55,
        memoryUsedBytes: 128 * MIB,
        memoryReadBytesPerSecond: 7 * 1024,
        memoryErrorsCorrectable: 3,
        tiles: [
          { tileId: 0, memoryUsedBytes: 100 * MIB },
          { tileId: 1, utilizationPercent: 30 },
        ],
        engines: [
          { type: "compute", engineId: 0, utilizationPercent: 5 },
          { engineId: 1, utilizationPercent: 6 },
        ],
      },
    ],
  },
  {
    "1.x JSON": json({
      device_id: 2,
      device_level: [],
      tile_level: [
        {
          ...tileOf1x(0, [10, 1, 40, 3, 100]),
          engine_util: {
            compute: [
              { engine_id: 1, value: 6 },
              { engine_id: 0, value: 5 },
            ],
          },
        },
        tileOf1x(1, [30, 2, 55, 4, 28]),
      ],
    }),
    "1.x table": bordered(
      [27, 66],
      [
        ["Device ID", "2"],
        "rule",
        ["Average % utilization of all GPU Engines ", "Tile 0: 10; Tile 1: 30"],
        ["Compute Engine Util (%)", "Tile 0:\n  5; Engine 0: 5, Engine 1: 6"],
        ["Mem Errors Correctable", "Tile 0: 1; Tile 1: 2"],
        ["GPU Power (W)", "Tile 0: N/A; Tile 1: N/A"],
        ["GPU Core Temperature (C)", "Tile 0: 40; Tile 1: 55"],
        ["GPU Memory Read (kB/s)", "Tile 0: 3; Tile 1: 4"],
        ["GPU Memory Used (MiB)", "Tile 0: 100; Tile 1: 28"],
      ],
    ),
    "2.x JSON": json(statsOf2x),
    "2.x JSON list": json([statsOf2x]),
    "2.x table": borderless([["Metric", "Value"], ...longStats]),
    "bordered 2.x table": bordered([26, 67], longStats),
  },
);
sample(
  {
    kind: "stats",
    devices: [
      {
        bdf: "0000:04:00.0",
        elapsedSeconds: 0.1,
        powerWatts: 35,
        fanSpeedPercent: 60,
        ranges: { powerWatts: { mean: 7, min: 1, max: 900 } },
      },
    ],
  },
  {
    "ranges in JSON": json({
      device_index: 0,
      pci_bdf: "0000:04:00.0",
      timestamps: { elapsed_seconds: 0.1 },
      power: { gpu_power_w: { tile_0: sampled(35) } },
      fan: { speed_percent: { fan_0: sampled(60), fan_1: sampled(20) } },
    }),
    "ranges in a table": borderless([
      ["Device ID", "0"],
      ["PCI BDF", "0000:04:00.0"],
      ["Elapsed Time (seconds)", "0.10"],
      ["GPU Power (W)", sampledText(0, 35)],
      ["Fan Speed (%)", "Fan 0: 60%"],
      ["", "Fan 1: 20%"],
    ]),
  },
);

const fields = ["utilization.gpu (%)", "clocks.throttle.reason", "memory.used (MiB)"];
sample(
  {
    kind: "dump",
    rows: [
      { deviceId: 0, utilizationPercent: null, memoryUsedBytes: 1.5 * MIB, throttleReasons: [], powerWatts: null },
      { deviceId: 1, utilizationPercent: 21.5, throttleReasons: ["Thermal", "Power"] },
    ],
  },
  {
    "1.x":
      "Timestamp, DeviceId, GPU Utilization (%), Throttle reason, GPU Memory Used (MiB)\n2026-01-02T06:14:46.000,    0,  N/A, Not Throttled, 1.50\n2026-01-02T06:14:46.000,    1, 21.50, Thermal | Power, 9.00\n",
    "2.x CSV": `Timestamp, DeviceId, ${fields.join(", ")}\n06:14:46.000, 0, N/A, None, 1.5\n06:14:46.000, 1, 21.50, Thermal,Power, 9\n`,
    "2.x aligned": borderless([
      ["Timestamp", "DeviceId", ...fields],
      ["2026/01/02 06:14:46.000", "0", "N/A", "None", "1.5"],
      ["2026/01/02 06:14:46.000", "1", "21.50", "Thermal,Power", "9"],
    ]),
    "2.x JSON lines": [
      '{"timestamp":"06:14:46.000","device":0,"metrics":{"utilization.gpu":"N/A","clocks.throttle.reason":"None","memory.used":"1.5"}}',
      '{"timestamp":"06:14:46.000","device":1,"metrics":{"utilization.gpu":"21.50","clocks.throttle.reason":"Thermal,Power","memory.used":"9"}}\n',
    ].join("\n"),
  },
);
sample(
  {
    kind: "dump",
    rows: [
      {
        tileId: 1,
        engines: [{ type: "compute", tileId: 1, engineId: 3, utilizationPercent: 8 }],
        extra: { "XL 0/0->1/1 (kB/s)": "12" },
      },
    ],
  },
  {
    "tiles and engines":
      "Timestamp, DeviceId, TileId, Compute Engine 3 (%), XL 0/0->1/1 (kB/s)\n06:14:46.000,    0,    1, 8.00,   12\n",
  },
);
sample(
  {
    kind: "query-gpu",
    rows: [
      {
        deviceId: 0,
        name: CARD,
        memoryTotalBytes: 16288 * MIB,
        pcieReadBytesPerSecond: 2e6,
        extra: { "pcie.link.gen.max": "4" },
      },
    ],
  },
  {
    CSV: `index, name, memory.total (MiB), pcie.rx.throughput (MB/s), pcie.link.gen.max\n0, ${CARD}, 16288, 2, 4\n`,
    "without units": `index, name, memory.total, pcie.rx.throughput, pcie.link.gen.max\n0, ${CARD}, 16288, 2, 4\n`,
    aligned: borderless([
      ["index", "name", "memory.total (MiB)", "pcie.rx.throughput (MB/s)", "pcie.link.gen.max"],
      ["0", CARD, "16288", "2", "4"],
    ]),
    JSON: `${JSON.stringify({ index: "0", name: CARD, "memory.total": "16288", "pcie.rx.throughput": "2", "pcie.link.gen.max": "4" })}\n`,
  },
);

const SWITCH = "/sys/devices/pci0000:4a/0000:4a:02.0/0000:4b:00.0/0000:4c:08.0/0000:4d:00.0/0000:4e:01.0";
const topologyRows = [
  ["Local CPU List", "0-23,48-71"],
  ["Local CPUs", "000000ff,ffff0000"],
  ["PCIe Switch Count", "1"],
  ["PCIe Switch", SWITCH],
];
sample(
  {
    kind: "topology",
    devices: [{ deviceId: 0, cpuList: "0-23,48-71", cpuMask: "000000ff,ffff0000", switchCount: 1, switches: [SWITCH] }],
  },
  {
    "1.x table": bordered(
      [9, 84],
      [
        ["Device ID", "Topology Information"],
        "rule",
        ...topologyRows.map((row, at) => [at === 0 ? "0" : "", row.join(": ")]),
      ],
    ),
    "2.x table": borderless([["Property", "Value"], ["Device ID", "0"], ...topologyRows]),
    "1.x JSON": json({
      affinity_localcpulist: "0-23,48-71",
      affinity_localcpus: "000000ff,ffff0000",
      device_id: 0,
      switch_count: 1,
      switch_list: [SWITCH],
    }),
    "2.x JSON": json({
      device_id: 0,
      local_cpu_list: "0-23,48-71",
      local_cpus: "000000ff,ffff0000",
      pcie_switch_count: 1,
      pcie_switch: SWITCH,
    }),
  },
);

const pair = (local: number, remote: number) => ({
  link_type: local === remote ? "S" : "XL",
  local_cpu_affinity: "0-7,16-23",
  local_device_id: local,
  local_subdevice_id: 0,
  remote_device_id: remote,
  ...(local !== remote && { port_list: [4, 0, 4] }),
});
const matrixRows = [
  ["", "GPU 0/0", "GPU 1/0", "CPU Affinity"],
  ["GPU 0/0", "S", "XL8", "0-7,16-23"],
  ["GPU 1/0", "XL8", "S", "0-7,16-23"],
];
sample(
  {
    kind: "topology-matrix",
    nodes: [
      { name: "GPU 0/0", cpuList: "0-7,16-23" },
      { deviceId: 1, tileId: 0 },
    ],
    links: [
      [{ type: "S" }, { type: "XL", laneCount: 8 }],
      [{ type: "XL" }, { laneCount: null }],
    ],
  },
  {
    "1.x table": padded([9, 9, 9], matrixRows),
    "with bars": matrixRows.map((row) => row.map((cell) => cell.padEnd(7)).join("|")).join("\n"),
    "1.x JSON": json({ topo_list: [pair(0, 0), pair(0, 1), pair(1, 0), pair(1, 1)] }),
  },
);
sample(
  {
    kind: "topology-matrix",
    nodes: [{ deviceId: 0 }, { name: "NIC0", deviceId: null }],
    links: [
      [{ type: "S" }, { type: "PIX" }],
      [{ type: "PIX" }, { type: "S" }],
    ],
  },
  {
    "2.x table": borderless([
      ["", "GPU 0/0", "NIC0", "CPU Affinity"],
      ["GPU 0/0", "S", "PIX", "0-7"],
      ["NIC0", "PIX", "S", ""],
    ]),
    "2.x JSON": json({
      topo_list: [],
      headers: ["GPU 0/0", "NIC0"],
      matrix: [
        { tile: "GPU 0/0", cpu_affinity: "0-7", connections: ["S", "PIX"] },
        { tile: "NIC0", cpu_affinity: "", connections: ["PIX", "S"] },
      ],
    }),
  },
);

const HOT = "A sensor of this card reads far more than it should, and has done so for a long time: 107 >= 105";
const heat = { status: "Warning", description: HOT, throttle_threshold: 105, shutdown_threshold: -1 };
sample(
  {
    kind: "health",
    devices: [
      {
        deviceId: 3,
        coreTemperature: { status: "warning", description: HOT, throttleThreshold: 105, shutdownThreshold: null },
        memory: { status: null },
        power: null,
      },
    ],
  },
  {
    "1.x table": bordered(
      [26, 67],
      [
        ["Device ID", "3"],
        "rule",
        [
          "1. GPU Core Temperature",
          `Status: Warning\nDescription: ${HOT}\nThrottle Threshold: 105 Celsius Degree\nShutdown Threshold: none`,
        ],
        "rule",
        ["4. GPU Memory", "Status: Unknown"],
      ],
    ),
    "2.x table": borderless([
      ["Component", "Value"],
      ["Device ID", "3"],
      ["[ core_temperature ]", ""],
      ["status", "Warning"],
      ["throttle_threshold", "105"],
      ["shutdown_threshold", "N/A"],
      ["description", HOT],
      ["[ memory_health ]", ""],
      ["status", "Unknown"],
    ]),
    "1.x JSON": json({ core_temperature: heat, device_id: 3, memory: { status: "Unknown" } }),
    "2.x JSON list": json({
      device_list: [{ device_id: 3, core_temperature: heat, memory_health: { status: "Unknown" } }],
    }),
  },
);

const CLOCKS = Array.from({ length: 20 }, (_, step) => 400 + 50 * step);
const configTitle = ["Device Type", "Device ID/Tile ID", "Configuration"];
const ECC = "Memory ECC:\n  Current: enabled\n  Pending: disabled\n \nPCIe Gen4 Downgrade:\n  Current: N/A";
const DOMAINS = "Power domain card:\n  sustain(w): N/A\nPower domain package:\n  sustain(w): 190\n  burst(w): 230";
const tileText = (clocks: string) =>
  `GPU Min Frequency (MHz): 400\nGPU Max Frequency (MHz): 1350\n  Valid Options: ${clocks}\n \nStandby Mode: default\n  Valid Options: default, never\nScheduler Mode: timeslice\n  Timeout (us): N/A\n  Interval (us): 5000`;
const configTable = (device: string) =>
  bordered(
    [11, 17, 62],
    [
      configTitle,
      "rule",
      ["GPU", "0", device],
      "rule",
      ["GPU", "0/1", `${tileText(CLOCKS.join(", "))}\nEngine Type: compute\n  Performance Factor: 50`],
    ],
  );
const stacked = (id: string, text: string) =>
  text.split("\n").map((row, at) => (at === 0 ? ["GPU", id, row] : ["", "", row]));
const configJson = {
  device_id: 0,
  memory_ecc_current_state: "enabled",
  memory_ecc_pending_state: "disabled",
  tile_config_data: [
    {
      tile_id: "0/1",
      min_frequency: 400,
      max_frequency: 1350,
      gpu_frequency_valid_options: CLOCKS.join(", "),
      standby_mode: "default",
      standby_mode_valid_options: "default, never",
      scheduler_mode: "timeslice",
      scheduler_timeslice_interval: 5000,
    },
  ],
};
const config = (more: object) => ({
  kind: "config",
  devices: [
    {
      deviceId: 0,
      powerLimitWatts: 190,
      eccState: "enabled",
      pendingEccState: "disabled",
      pcieDowngradeState: null,
      tiles: [
        {
          tileId: 1,
          minFrequencyMHz: 400,
          frequencyOptionsMHz: CLOCKS,
          standbyModeOptions: ["default", "never"],
          schedulerMode: "timeslice",
          schedulerIntervalUs: 5000,
          schedulerTimeoutUs: null,
        },
      ],
      ...more,
    },
  ],
});
sample(config({ powerRange: { minWatts: 1, maxWatts: 300 } }), {
  "1.2 table": configTable(`Power Limit (w): 190\n  Valid Range: 1 to 300\n \n${ECC}`),
  "1.2 JSON": json({ ...configJson, power_limit: 190, power_vaild_range: "1 to 300" }),
});
const limits = { cardPowerLimits: { sustainedWatts: null }, packagePowerLimits: { burstWatts: 230 } };
sample(config(limits), { "1.3 table": configTable(`${DOMAINS}\n \n${ECC}`) });
sample(config({ ...limits, fans: [{ fanId: 0, mode: "default", speedPercent: 31 }] }), {
  "2.x table": borderless([
    configTitle,
    ...stacked("0", `${DOMAINS}\n${ECC}\nFan (Mode / Speed %):\n  Fan 0: Default / 31%`),
    ...stacked("0/1", tileText(CLOCKS.join(", ").replace("750, ", "750,\n    "))),
  ]),
  "2.x JSON": json({
    ...configJson,
    pl_card_sustain: 0,
    pl_package_sustain: 190,
    pl_package_burst: 230,
    fans: [{ id: 0, mode: "default", speed_percent: 31 }],
  }),
});

const SHARED = "Two programs use this card while the test runs, so its figures may be off. Note: stop them first.";
sample(
  {
    kind: "diag",
    runs: [
      {
        deviceId: 0,
        level: 1,
        result: "fail",
        checks: [
          { type: "software_library", result: "fail" },
          {
            type: "software_exclusive",
            result: "pass",
            message: SHARED,
            processes: [{ pid: 12, name: "python3" }, { pid: 13 }],
          },
        ],
      },
    ],
  },
  {
    table: bordered(
      [22, 71],
      [
        ["Device ID", "0"],
        "rule",
        ["Level", "1"],
        ["Result", "Fail"],
        ["Items", "2"],
        "rule",
        ["Software Library", "Result: Fail\nMessage: One is missing."],
        "rule",
        [
          "Software Exclusive",
          `Result: Pass\nMessage: ${SHARED}\n  PID: 12, Command: python3\n  PID: 13, Command: xpu-smi`,
        ],
      ],
    ),
    JSON: json({
      component_count: 2,
      component_list: [
        { component_type: "XPUM_DIAG_SOFTWARE_LIBRARY", finished: true, result: "Fail" },
        {
          component_type: "XPUM_DIAG_SOFTWARE_EXCLUSIVE",
          message: SHARED,
          result: "Pass",
          process_list: [
            { process_id: 12, process_name: "python3" },
            { process_id: 13, process_name: "xpu-smi" },
          ],
        },
      ],
      device_id: 0,
      errno: 45,
      level: 1,
      result: "Fail",
    }),
  },
);
sample(
  {
    kind: "diag",
    runs: [
      {
        deviceId: null,
        checks: [
          { type: "driver", result: "pass" },
          { type: "gpu", bdf: "0000:04:00.0", result: "pass" },
        ],
      },
    ],
  },
  {
    "precheck table": bordered(
      [16, 77],
      [
        ["Component", "Details"],
        "rule",
        ["Driver", "Status: Pass"],
        "rule",
        ["GPU", "BDF: 0000:04:00.0\nStatus: Pass"],
      ],
    ),
    "precheck JSON": json({
      component_list: [
        { status: "Pass", type: "Driver" },
        { bdf: "0000:04:00.0", status: "Pass", type: "GPU" },
      ],
    }),
  },
);

sample(
  { kind: "version", version: "2.0.1", buildId: "0123abcd", levelZeroVersion: null },
  {
    "2.x":
      "CLI:\n  Version: 2.0.1.20250225\n  Build ID: 0123abcd\n\nService:\n  Version: 2.0.1.20250225\n  Build ID: 0123abcd\n  Level Zero Version: Not Detected\n",
  },
);
sample(
  { kind: "list-gpus", devices: [{ deviceId: 0, name: CARD, uuid: "00000000-0000-0004-0000-000856a08086" }] },
  { text: `GPU 0: ${CARD} (UUID: GPU-00000000-0000-0004-0000-000856a08086)\n` },
);

function summary(banner: string[], [name, ...more]: string[], sensors: string, processes: string[]): string {
  const first = [`  0  ${name.padEnd(22)}  Off`, "0000:04:00.0      Off", "Disabled"];
  const last = [sensors, "239MiB / 16288MiB", "3%        Default"];
  const head = [
    ["GPU  Name                    Persistence-M", "Bus-Id            Disp.A", "Volatile Uncorr. ECC"],
    ["Fan  Temp  Pwr:Usage/Cap", "Memory-Usage", "GPU-Util  Compute M."],
  ];
  const wide = (rows: string[]) =>
    bordered(
      [98],
      rows.map((row) => [row]),
    );
  const table = bordered([44, 26, 22], [...head, "rule", first, ...more.map((part) => [`     ${part}`, "", ""]), last]);
  return `${wide(banner)}${table}\n${wide(["Processes:", "  GPU   PID   Type   Process Name   GPU Memory Usage", ...processes])}`;
}
const BANNER = ["Intel XPU-SMI v2.0    Driver: 17012470    Level Zero: 1.27.0"];
sample(
  {
    kind: "summary",
    driverVersion: "17012470",
    devices: [
      {
        name: "Intel(R) Arc(TM) Pro B70 Graphics",
        fanSpeedPercent: 45,
        coreTemperatureC: 51,
        powerWatts: 35,
        powerLimitWatts: 190,
        utilizationPercent: 3,
      },
    ],
    processes: [{ pid: 44, type: "DMA", name: "a | b 7 MiB", memoryBytes: 12 * MIB }],
  },
  {
    "a name cut inside a word": summary(
      BANNER,
      ["Intel(R) Arc(TM) Pro B", "70 Graphics"],
      "45% (1200RPM)  51C  35W / 190W",
      ["    0    44   DMA    a | b 7 MiB     12 MiB"],
    ),
  },
);
sample(
  {
    kind: "summary",
    kernelDriverVersion: "7.0.1",
    levelZeroVersion: "1.33.1",
    devices: [{ name: "Data Center GPU Max 1550", powerWatts: null, powerLimitWatts: 600 }],
    processes: [],
  },
  {
    "a later banner": summary(
      ["Intel XPU-SMI v2.3    KMD Version: 7.0.1", "UMD Version: N/A    Level Zero: 1.33.1"],
      ["Data Center GPU Max", "1550"],
      "N/A   N/A  N/A / 600W",
      ["No running GPU processes found."],
    ),
  },
);
sample(
  { kind: "summary", devices: [{ name: null, bdf: "0000:04:00.0" }] },
  { "a blank name": summary(BANNER, [""], "N/A  N/A  N/A", []) },
);
