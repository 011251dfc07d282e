import { existsSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { describeWithShared, sharedPath } from "#testing/needs";
import { parse } from "./index.js";

const MIB = 2 ** 20;
const distinct = (values) => [...new Set(values)];
const device = (key) => (output) => output.devices[0][key];
const firstRow = (key) => (output) => output.rows[0][key];
const ofProcess = (test, key) => (output) => output.processes.find(test)[key];
const pidsBut = (pid) => (output) => distinct(output.processes.map((row) => row.pid)).filter((it) => it !== pid);
const warningCount = (code) => (output) => output.warnings.filter((warning) => warning.code === code).length;
const pythonOn0 = ({ name, deviceId }) => name === "python" && deviceId === 0;

/** Where each fact of the corpus index lies in a result. A fact that is missing here fails its test. */
const FACTS = {
  ...Object.fromEntries(
    ["deviceId", "bdf", "pciDeviceId", "serialNumber", "coreClockMHz", "gfxFirmwareVersion", "euCount", "powerWatts"]
      .concat(["memoryTotalBytes", "memoryFreeBytes", "memoryUsedBytes", "utilizationPercent"])
      .concat(["coreTemperatureC", "memoryTemperatureC"])
      .map((key) => [key, device(key)]),
  ),
  ...Object.fromEntries(["version", "buildDate", "buildId", "levelZeroVersion"].map((key) => [key, (it) => it[key]])),
  deviceCount: (it) => it.devices.length,
  deviceName: device("name"),
  deviceState: device("state"),
  bdfs: (it) => it.devices.map(({ bdf }) => bdf),
  device0Bdf: device("bdf"),
  device3Bdf: (it) => it.devices[3].bdf,
  device3DrmDevice: (it) => it.devices[3].drmDevice,
  device5DrmDevice: (it) => it.devices[5].drmDevice,
  diagnosticLines: warningCount("tool_error"),
  rowCount: (it) => (it.rows ?? it.processes).length,
  firstRowMemoryUsedMiB: (it) => Number((it.rows[0].memoryUsedBytes / MIB).toFixed(2)),
  firstRowMemoryUsedBytes: firstRow("memoryUsedBytes"),
  firstRowUtilizationPercent: firstRow("utilizationPercent"),
  firstRowPowerWatts: firstRow("powerWatts"),
  firstRowFrequencyMHz: firstRow("frequencyMHz"),
  firstRowCoreTemperatureC: firstRow("coreTemperatureC"),
  maxUtilizationPercent: (it) => Math.max(...it.rows.map((row) => row.utilizationPercent)),
  maxPowerWatts: (it) => Math.max(...it.rows.map((row) => row.powerWatts)),
  throttled: (it) => it.rows.some((row) => row.throttleReasons.length > 0),
  columnCount: (it) => it.columns.length,
  wellFormedRows: (it) => it.rows.length,
  raggedRows: warningCount("ragged_row"),
  deviceIds: (it) => distinct(it.processes.map((row) => row.deviceId)),
  pids: pidsBut(null),
  foreignPidsGivenObserver4242: pidsBut(4242),
  foreignPids: pidsBut(2117591),
  observerPid: ofProcess(({ name }) => name === "xpu-smi", "pid"),
  hasObserverRow: (it) => it.processes.some(({ name }) => name === "xpu-smi"),
  device0MemBytes: ofProcess(({ deviceId }) => deviceId === 0, "memoryBytes"),
  pythonDevice0MemBytes: ofProcess(pythonOn0, "memoryBytes"),
  pythonDevice0SharedBytes: ofProcess(pythonOn0, "sharedMemoryBytes"),
  ...Object.fromEntries(
    [4387, 7832, 8224].flatMap((wanted) => [
      [`pid${wanted}Name`, ofProcess(({ pid }) => pid === wanted, "name")],
      [`pid${wanted}MemBytes`, ofProcess(({ pid }) => pid === wanted, "memoryBytes")],
    ]),
  ),
  processCount: (it) => it.processes.length,
  processes: (it) => it.processes.map(({ pid, name, memoryBytes }) => ({ pid, name, memBytes: memoryBytes })),
  provesIdle: (it) => it.processes?.length === 0,
  isUsageText: (it) => it.code === "usage",
  containsStatistics: (it) => it.kind === "stats",
  nodeCount: (it) => it.nodes.length,
  link0to3: (it) => it.links[0][3].type,
  link2to2: (it) => it.links[2][2].type,
  cpuAffinity: (it) => it.nodes[0].cpuList,
};

function outcomeOf(bytes) {
  try {
    return parse(bytes);
  } catch (error) {
    return error;
  }
}

const INDEX = sharedPath("corpus/xpu-smi/index.json");

describeWithShared("real captures", () => {
  const { files } = existsSync(INDEX) ? JSON.parse(readFileSync(INDEX, "utf8")) : { files: [] };
  // The fdinfo capture is the kernel's output, and is tested with the idle check.
  for (const { file, expect: facts } of files.filter(({ command }) => command.startsWith("xpu-smi"))) {
    it.each(Object.entries(facts))(`${file}: %s`, (fact, value) => {
      const outcome = outcomeOf(readFileSync(sharedPath(`corpus/xpu-smi/${file}`)));
      expect(FACTS[fact](outcome)).toEqual(value);
      expect(outcome.warnings?.filter(({ code }) => code === "ignored_line") ?? []).toEqual([]);
    });
  }
});
