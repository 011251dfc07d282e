// Does `kv run` need more memory for a longer NInfer log? It needs a build, and 2 GB in the temporary folder.
//   npx tsx tools/bench/kv-log-memory.ts
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { runProgram } from "@lanegate/host";
import { kvRunSchema } from "@lanegate/schema";
import { CLI } from "../workspaces.js";

const SIZES_MB = [10, 100, 1000];
const MOST_GROWTH = 1.25;
const REPORT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

// Real records are about 2 kB, mostly of timings that are not read.
const timings = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`some_phase_${at}_seconds`, at / 8]));
const line = (event: string, fields: object): string =>
  `${JSON.stringify({ schema_version: 20, server_instance_id: "bench", event, timings, ...fields })}\n`;

/** Appends other clients' requests, and returns how many. Nothing is captured, so the run ends after one stage. */
function appendTraffic(path: string, megabytes: number, firstId: number): number {
  let [id, bytes] = [firstId, 0];
  while (bytes < megabytes * 1e6) {
    const batch = Array.from({ length: 200 }, () => {
      const request = { request_id: id++ };
      const result = { prompt_tokens: 900, completion_tokens: 9, finish_reason: "stop_token" };
      const context_cache = { captures: { completed: 0 }, selections: { root: 1 } };
      return (
        line("request_start", { request }) +
        line("request_done", { request, result }) +
        line("throughput", { context_cache })
      );
    }).join("");
    appendFileSync(path, batch);
    bytes += batch.length;
  }
  return id - firstId;
}

/** The log has this size before the run, which is searched, and grows by as much during it, which is parsed. */
async function peakMib(megabytes: number, dir: string): Promise<number> {
  const log = join(dir, "requests.jsonl");
  appendFileSync(log, line("server_start", { engine: { kv_capacity: 8000, log_stats_interval_ms: 10 } }));
  const earlier = appendTraffic(log, megabytes, 1);
  let during = 0;
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (request.url === "/v1/chat/completions") during = appendTraffic(log, megabytes, earlier + 1);
    const reply = { data: [{ id: "bench", owned_by: "ninfer" }], input_tokens: body.length >> 2 };
    response.end(JSON.stringify({ ...reply, choices: [{ message: { content: "ok" }, finish_reason: "stop" }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const startedAt = performance.now();
  const argv = [
    process.execPath,
    "--import",
    REPORT_PEAK,
    CLI,
    "kv",
    "run",
    "--url",
    url,
    "--server-log",
    log,
    "--out",
    dir,
  ];
  const { stderr } = await runProgram(argv, { timeoutMs: 900_000 }).finally(() => server.close());

  const counted = kvRunSchema.parse(JSON.parse(readFileSync(join(dir, "analysis.json"), "utf8"))).stages.warm?.telemetry
    .requests;
  if (counted !== during) throw new Error(`the run counted ${counted} of ${during} requests:\n${stderr}`);
  const mib = Number(/peak (\d+)/.exec(stderr)?.[1]) / 1024;
  const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
  console.log(`${megabytes} MB: ${mib.toFixed(0)} MiB at the peak, ${during} requests counted, ${seconds} s`);
  return mib;
}

const peaks: number[] = [];
for (const megabytes of SIZES_MB) {
  const dir = mkdtempSync(join(tmpdir(), "lanegate-bench-"));
  peaks.push(await peakMib(megabytes, dir).finally(() => rmSync(dir, { recursive: true })));
}
const growth = (peaks.at(-1) as number) / (peaks.at(-2) as number);
console.log(`ten times the log takes ${growth.toFixed(2)} times the memory; flat is at most ${MOST_GROWTH}`);
process.exitCode = growth <= MOST_GROWTH ? 0 : 1;
