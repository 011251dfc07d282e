// Is the streaming client light enough not to be what is measured? Linux only.
//   pip install aiperf && npx tsx tools/bench/stream-client.ts [--aiperf PROGRAM] [--tokenizer NAME_OR_FOLDER]
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { median } from "@lanegate/core/stats";
import { runProgram } from "@lanegate/host";
import { z } from "zod";
import { startStandIn } from "./stream-client/stand-in.js";

const CONCURRENCY = 8;
const TOKENS = 500;
const REQUESTS = { short: 16, long: 416 };
const LATENCY_PAIRS = 500;
const TICKS_PER_SECOND = 100;
const TARGETS = { ratio: 10, addedMs: 1, errorPct: 2 };
const CROWD = { streams: 256, tokens: 500, tokenMs: 20 };

const { values: flags } = parseArgs({
  options: {
    aiperf: { type: "string", default: "aiperf" },
    tokenizer: { type: "string", default: "HuggingFaceTB/SmolLM2-135M-Instruct" },
  },
});
const scratch = mkdtempSync(join(tmpdir(), "lanegate-bench-"));
const { port, server, chunksSent } = await startStandIn();

const ascending = (values: readonly number[]): number[] => values.toSorted((a, b) => a - b);

const own = (...args: (string | number)[]): string[] => [
  process.execPath,
  ...process.execArgv,
  fileURLToPath(new URL("stream-client/client.ts", import.meta.url)),
  ...args.map(String),
];

/** At its lightest: one worker, no screen, no telemetry, no per-request files, and no tokenizing of answers. */
const aiperf = (requests: number): string[] => [
  flags.aiperf,
  ...`profile --model stand-in --url http://127.0.0.1:${port} --endpoint-type chat --streaming`.split(" "),
  ...`--concurrency ${CONCURRENCY} --request-count ${requests} --isl 8 --osl ${TOKENS} --num-dataset-entries 8`.split(
    " ",
  ),
  ..."--workers-max 1 --record-processors 1 --ui none --export-level summary --use-server-token-count".split(" "),
  ...["--no-gpu-telemetry", "--no-server-metrics", "--tokenizer", flags.tokenizer, "--artifact-dir", scratch],
];

async function run(argv: string[]): Promise<string> {
  const env = { ...process.env, DO_NOT_TRACK: "1", HF_HUB_DISABLE_TELEMETRY: "1" };
  const { code, stdout, stderr } = await runProgram(argv, { env, timeoutMs: 900_000 });
  if (code !== 0) throw new Error(`${argv[0]} failed:\n${(stdout + stderr).slice(-3000)}`);
  return stdout;
}

/** User and system time of all the descendants that have ended. */
function childCpuSeconds(): number {
  const fields = readFileSync("/proc/self/stat", "utf8").split(") ")[1]?.split(" ") ?? [];
  return (Number(fields[13]) + Number(fields[14])) / TICKS_PER_SECOND;
}

/** A long run less a short one, so that start-up counts against neither client. */
async function chunksPerCpuSecond(name: string, command: (requests: number) => string[]): Promise<number> {
  const cost = async (requests: number): Promise<{ chunks: number; seconds: number }> => {
    const [chunks, seconds] = [chunksSent(), childCpuSeconds()];
    await run(command(requests));
    return { chunks: chunksSent() - chunks, seconds: childCpuSeconds() - seconds };
  };
  // The first run fills the caches of compiled code.
  await cost(CONCURRENCY);
  const [short, long] = [await cost(REQUESTS.short), await cost(REQUESTS.long)];
  const rate = (long.chunks - short.chunks) / (long.seconds - short.seconds);
  const runs = [short, long].map(({ chunks, seconds }) => `${chunks} in ${seconds.toFixed(2)} s`).join(", ");
  console.log(`${name}: ${Math.round(rate)} chunks per CPU-second (${runs})`);
  return rate;
}

/** How far the client's rates lie from the server's own, with many streams at once. Streams are matched by rank. */
async function crowdErrorPct(): Promise<number> {
  const crowd = await startStandIn(CROWD.tokenMs);
  const printed = await run(own("wave", crowd.port, 1, CROWD.streams, CROWD.tokens)).finally(() =>
    crowd.server.close(),
  );
  const seen = z.object({ rates: z.array(z.number()), throughput: z.number() }).parse(JSON.parse(printed));
  const streams = crowd.streams.filter(({ tokens }) => tokens === CROWD.tokens);
  const rates = ascending(streams.map(({ firstMs, lastMs, tokens }) => (1000 * (tokens - 1)) / (lastMs - firstMs)));
  const spanMs = Math.max(...streams.map(({ lastMs }) => lastMs)) - Math.min(...streams.map(({ askedMs }) => askedMs));
  const error = (ours: number, truth = 0): number => 100 * Math.abs(ours / truth - 1);
  const worst = Math.max(...ascending(seen.rates).map((rate, at) => error(rate, rates[at])));
  const total = error(seen.throughput, (1000 * streams.length * CROWD.tokens) / spanMs);
  const found = `${worst.toFixed(2)}% for the worst stream, ${total.toFixed(2)}% for all ${Math.round(seen.throughput)} tok/s`;
  console.log(`error in rate with ${streams.length} streams: ${found}; target under ${TARGETS.errorPct}%`);
  return Math.max(worst, total);
}

try {
  const errorPct = await crowdErrorPct();
  const times = z.array(z.number());
  const ttft = z.object({ bare: times, own: times }).parse(JSON.parse(await run(own("latency", port, LATENCY_PAIRS))));
  const addedMs = median(ttft.own) - median(ttft.bare);
  const medians = `${median(ttft.own).toFixed(2)} ms against ${median(ttft.bare).toFixed(2)} ms`;
  console.log(
    `time to first token: ${addedMs.toFixed(2)} ms over a bare socket (${medians}); target at most ${TARGETS.addedMs}`,
  );

  const ours = await chunksPerCpuSecond("Lanegate", (requests) => own("load", port, requests, CONCURRENCY, TOKENS));
  const ratio = ours / (await chunksPerCpuSecond("AIPerf", aiperf));
  console.log(`chunks per CPU-second: ${ratio.toFixed(2)} times AIPerf's; target at least ${TARGETS.ratio}`);
  process.exitCode = ratio >= TARGETS.ratio && addedMs <= TARGETS.addedMs && errorPct < TARGETS.errorPct ? 0 : 1;
} finally {
  server.close();
  rmSync(scratch, { recursive: true, force: true });
}
