import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { sum } from "@lanegate/core/stats";
import { findProgram, spawnGuarded } from "@lanegate/host";
import { attempt } from "../server/family.js";

/** The energy that all of this machine's cards draw. */
export interface EnergyMeter {
  /** Returns a function that gives the joules since this call, or `null` if no card reports them. */
  start(): () => number | null;
  close(): Promise<void>;
}

/** Joules since some fixed time, or `null` before the first reading. */
type Counter = () => number | null;

export async function openEnergyMeter(hwmonRoot = "/sys/class/hwmon"): Promise<EnergyMeter> {
  const nvidia = await nvidiaCounter();
  const counters = [...intelCounters(hwmonRoot), ...(nvidia ? [nvidia.counter] : [])];
  return {
    start() {
      const before = counters.map((read) => read());
      return () => {
        const used = sum(counters.map((read, at) => (read() ?? Number.NaN) - (before[at] ?? Number.NaN)));
        return used > 0 ? used : null;
      };
    },
    close: async () => void (await nvidia?.stop()),
  };
}

/** The drivers count microjoules: the first channel for the whole card, or on some only the second, for its chip. */
function intelCounters(root: string): Counter[] {
  return (attempt(() => readdirSync(root)) ?? []).flatMap((sensor) => {
    const read = (file: string): string | null => attempt(() => readFileSync(join(root, sensor, file), "utf8").trim());
    const channel = /^(?:xe|i915)$/.test(read("name") ?? "") && ["energy1_input", "energy2_input"].find(read);
    return channel ? [() => Number(read(channel) ?? Number.NaN) / 1e6] : [];
  });
}

/** nvidia-smi gives only power, so each card's last reading is held until its next. */
async function nvidiaCounter(): Promise<{ counter: Counter; stop(): Promise<unknown> } | null> {
  if (findProgram("nvidia-smi") === null) return null;
  const query = ["nvidia-smi", "--query-gpu=index,power.draw", "--format=csv,noheader,nounits", "-lms", "200"];
  const { child, stop } = await spawnGuarded(query, { stdio: ["ignore", "pipe", "ignore"] });
  const watts = new Map<string, number>();
  let [joules, countedToMs] = [0, performance.now()];
  const counter: Counter = () => {
    const nowMs = performance.now();
    joules += (sum([...watts.values()]) * (nowMs - countedToMs)) / 1000;
    countedToMs = nowMs;
    return watts.size > 0 && child.exitCode === null ? joules : null;
  };
  if (child.stdout !== null) {
    createInterface({ input: child.stdout }).on("line", (line) => {
      const [, card, reading] = /^(\d+), ([\d.]+)\s*$/.exec(line) ?? [];
      counter();
      if (card !== undefined) watts.set(card, Number(reading));
    });
  }
  return { counter, stop: () => stop(1000) };
}
