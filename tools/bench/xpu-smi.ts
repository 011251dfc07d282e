// Whether parsing is linear in its input, and streaming constant in memory. Run: npx tsx tools/bench/xpu-smi.ts
import { parse, streamDump } from "@lanegate/xpu-smi";

const MB = 1e6;
const DUMP_HEADER =
  "Timestamp, DeviceId, GPU Utilization (%), GPU Power (W), GPU Frequency (MHz), GPU Memory Used (MiB), Throttle reason\n";
const DUMP_ROW = "10:00:00.000,    0, 21.50, 194.92, 2800, 28381.54, Not Throttled\n";
const PS_ROW = '{"device_id": 0, "mem_size": 2780, "process_id": 77, "process_name": "python", "shared_mem_size": 0}';

const repeated = (unit: string, bytes: number): string => unit.repeat(Math.ceil(bytes / unit.length));

const INPUTS: Record<string, (bytes: number) => string> = {
  "dump CSV": (bytes) => DUMP_HEADER + repeated(DUMP_ROW, bytes),
  "ps JSON": (bytes) => `{"device_util_by_proc_list": [\n${repeated(`${PS_ROW},\n`, bytes)}${PS_ROW}]}`,
  "ps table": (bytes) =>
    `PID  Command  DeviceID  SHR  MEM\n${repeated("77        python              0    0    2780\n", bytes)}`,
  "stats table": (bytes) => repeated("| Device ID | 0 |\n| GPU Power (W) | Tile 0: 15; Tile 1: 16 |\n", bytes),
};

async function cpuMs(work: () => unknown): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function stream(bytes: number): Promise<{ ms: number; peakBytes: number }> {
  const block = Buffer.from(repeated(DUMP_ROW, 65_536));
  let peakBytes = 0;
  function* source(): Generator<string | Buffer> {
    yield DUMP_HEADER;
    for (let sent = 0; sent < bytes; sent += block.length) {
      peakBytes = Math.max(peakBytes, process.memoryUsage.rss());
      yield block;
    }
  }
  const ms = await cpuMs(async () => {
    for await (const _row of streamDump(source()));
  });
  return { ms, peakBytes };
}

// Streaming comes first, before whole inputs have grown the heap.
const [short, long] = [await stream(10 * MB), await stream(100 * MB)];
console.log(
  `stream, 100 MB over 10 MB: ${(long.ms / short.ms).toFixed(1)}x the CPU time, ` +
    `${(long.peakBytes / short.peakBytes).toFixed(2)}x the peak memory ` +
    `(${(1e5 / long.ms).toFixed(0)} MB/s, ${(long.peakBytes / MB).toFixed(0)} MB resident)`,
);
for (const [name, make] of Object.entries(INPUTS)) {
  const [small, large] = [make(MB), make(10 * MB)];
  parse(small);
  const ratio = (await cpuMs(() => parse(large))) / (await cpuMs(() => parse(small)));
  console.log(`${name}, 10 MB over 1 MB: ${ratio.toFixed(1)}x the CPU time`);
}
