import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createClient } from "../client/client.js";
import { DONE, delta, event, FINISH, loopback } from "../testing/loopback.js";
import { delivered } from "../testing/streams.js";
import { findCapacity } from "../tune/capacity.js";
import { hasEnough } from "./measure.js";
import { LOAD_METRICS } from "./metrics.js";
import { openLoadTarget } from "./target.js";
import { timesOf } from "./times.js";
import { startWaves } from "./waves.js";

describe("a load on a server that reads 500 tok/s and makes 200", () => {
  const ratesOf = (delivery, prefillMs) => {
    const request = { sent_ms: 0, depth_tokens: 0, ...timesOf(delivered(delivery), { prefillMs }) };
    return ["prefill", "decode"].map((name) => LOAD_METRICS[name].of({ waves: [{ requests: [request] }] }));
  };

  it.each([{}, { sized: false }, { bundle: 20 }, { first: 60 }, { flushEvery: 16 }, { holdFirst: 50 }])(
    "has those rates when it delivers %j",
    (delivery) => expect(ratesOf(delivery, null)).toEqual([expect.closeTo(500, -1), expect.closeTo(200, -1)]),
  );

  it.each([{ bundle: 20 }, { bundle: 32 }, { first: 60 }, { hidden: 80 }, { hidden: 20, bundle: 4 }])(
    "has no higher rate from chunks of unknown size, delivered as %j",
    (delivery) => {
      for (const prefillMs of [null, 100]) {
        expect(ratesOf({ ...delivery, sized: false }, prefillMs)[1] ?? 0).toBeLessThan(212);
      }
    },
  );

  it("has them from such chunks once the prompt alone was timed", () => {
    expect(ratesOf({ bundle: 4, sized: false }, 100)).toEqual([expect.closeTo(500, -1), expect.closeTo(200, -1)]);
  });
});

it.each([
  [1000, 0, 3],
  [1000, 12_000, 12],
  [2000, 600_000, 15],
  [10, 0, 32],
])("sends waves of %d ms after a start of %d ms %d times", (total_ms, startMs, count) => {
  const waves = [];
  while (!hasEnough(waves, undefined, startMs)) waves.push({ requests: [{ sent_ms: 0, total_ms }] });
  expect(waves).toHaveLength(count);
});

/** A vLLM whose tokens are words, and whose chats `chat` may take over. */
function server(chat = (_response, _body): unknown => false) {
  return loopback((response, { path, body }) => {
    const count = body.messages?.[0].content.split(" ").length;
    if (path === "/v1/models") return response.end('{"data":[{"id":"m","owned_by":"vllm"}]}');
    if (path !== "/v1/chat/completions") return response.end(JSON.stringify({ count }));
    const usage = event({ choices: [], usage: { prompt_tokens: count, completion_tokens: 1 } });
    return chat(response, body) || response.end(delta({ content: "a" }) + FINISH + usage + DONE);
  });
}

it("takes no rate from answers that are kept back and then replayed", async () => {
  const { url } = await server(async (response, { max_tokens, messages }) => {
    await sleep(max_tokens > 4 ? 600 : 0);
    for (let at = 0; at < max_tokens; at++) await sleep(3, response.write(delta({ content: "a" }, { token_ids: [7] })));
    const usage = { prompt_tokens: messages[0].content.split(" ").length, completion_tokens: max_tokens };
    response.end(FINISH + event({ choices: [], usage }) + DONE);
  });
  const point = { prompt: 900, depth: 0, output: 32, users: 2 };
  const { requests } = await (await startWaves(await openLoadTarget(createClient(url)), point))();
  expect(requests.map(({ output_tokens, decode_tok_s }) => [output_tokens, decode_tok_s])).toEqual(
    Array(2).fill([32, null]),
  );
});

it("does not charge the server for the client's time in opening connections", async () => {
  const [client, now] = [createClient((await server()).url), performance.now.bind(performance)];
  let spentMs = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + spentMs);
  onTestFinished(() => clock.mockRestore());
  const chat = (...args) => {
    const answer = client.chat(...args);
    spentMs += 1e6;
    return answer;
  };
  const next = await startWaves(await openLoadTarget({ ...client, chat }), {
    prompt: 30,
    depth: 0,
    output: 1,
    users: 3,
  });
  const ends = (await next()).requests.map(({ sent_ms, total_ms }) => sent_ms + total_ms);
  expect([ends.length, Math.min(...ends) > 0, Math.max(...ends) < 1e6]).toEqual([3, true, true]);
});

it("drops the other users' requests when one fails", async () => {
  let [open, closed] = [0, 0];
  const { url } = await server((response, { max_tokens }) => {
    if (max_tokens < 9) return false;
    return ++open < 12 ? response.on("close", () => closed++) : response.writeHead(503).end("busy");
  });
  const next = await startWaves(await openLoadTarget(createClient(url)), {
    prompt: 30,
    depth: 0,
    output: 9,
    users: 12,
  });
  await expect(next()).rejects.toThrow("503: busy");
  await expect.poll(() => closed).toBe(11);
});

describe("a search for the most users", () => {
  it("sends no more requests once the p95 is surely over", async () => {
    const { url, requests } = await server();
    const found = await findCapacity({ server: url, settings: { prompt: 30, output: 9, max_latency_ms: 0.001 } });
    expect([found.verdict, requests.filter(({ body }) => body.max_tokens === 9).length]).toEqual(["fail", 3]);
  });

  it("says that answers ended early", async () => {
    const settings = { prompt: 30, output: 9, max_latency_ms: 60_000, max_users: 1 };
    const found = await findCapacity({ server: (await server()).url, settings });
    expect(found).toMatchObject({ users: 1, warnings: [expect.stringContaining("early")] });
  });
});
