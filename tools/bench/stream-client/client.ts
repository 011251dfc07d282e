// The measured process: `load PORT REQUESTS CONCURRENCY TOKENS`, `latency PORT PAIRS`, or `wave PORT 1 USERS TOKENS`.
import { connect } from "node:net";
import { createClient } from "@lanegate/endpoint";
import { measurePoint } from "../../../packages/endpoint/src/load/measure.js";
import { LOAD_METRICS, requestsOf } from "../../../packages/endpoint/src/load/metrics.js";
import { openLoadTarget } from "../../../packages/endpoint/src/load/target.js";

const [port = 0, requests = 0, concurrency = 0, tokens = 1] = process.argv.slice(3).map(Number);
const client = createClient(`http://127.0.0.1:${port}`, { env: {} });
const body = { model: "stand-in", messages: [{ role: "user", content: "Count." }], max_tokens: tokens };

async function load(): Promise<void> {
  let left = requests;
  const lane = async (): Promise<void> => {
    while (left-- > 0) {
      const { chunks } = await client.chat(body);
      if (chunks.length !== tokens) throw new Error(`got ${chunks.length} of ${tokens} chunks`);
    }
  };
  await Promise.all(Array.from({ length: concurrency }, lane));
}

/** Connects, writes a request that was made beforehand, and looks for the token in the raw bytes. */
function bareTtftMs(request: Buffer): Promise<number> {
  return new Promise((resolve, reject) => {
    const startedAt = performance.now();
    let ttftMs = Number.NaN;
    const socket = connect({ port, host: "127.0.0.1", noDelay: true }, () => socket.write(request));
    socket.on("error", reject).on("close", () => resolve(ttftMs));
    socket.on("data", (bytes) => {
      const atMs = performance.now() - startedAt;
      if (Number.isNaN(ttftMs) && bytes.includes("word")) ttftMs = atMs;
    });
  });
}

async function latency(): Promise<void> {
  const json = JSON.stringify(body);
  const head = `POST /v1/chat/completions HTTP/1.1\r\nhost: 127.0.0.1\r\nconnection: close\r\ncontent-length: ${json.length}`;
  const request = Buffer.from(`${head}\r\n\r\n${json}`);
  const [bare, own]: [number[], (number | null)[]] = [[], []];
  for (let pair = 0; pair < requests; pair++) {
    bare.push(await bareTtftMs(request));
    own.push((await client.chat(body)).ttftMs);
  }
  console.log(JSON.stringify({ bare, own }));
}

/** One wave, as `endpoint compare` sends it. */
async function wave(): Promise<void> {
  const target = await openLoadTarget(client, { model: "stand-in" });
  const sample = await measurePoint(
    target,
    { prompt: 64, depth: 0, output: tokens, users: concurrency },
    { repeats: 1 },
  );
  const rates = requestsOf(sample).map(({ decode_tok_s }) => decode_tok_s ?? 0);
  console.log(JSON.stringify({ rates, throughput: LOAD_METRICS.throughput.of(sample) }));
}

const modes: Record<string, () => Promise<void>> = { load, latency, wave };
await modes[process.argv[2] ?? ""]?.();
