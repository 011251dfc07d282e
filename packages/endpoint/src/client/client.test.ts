import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createSecureServer } from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep, setImmediate as tick } from "node:timers/promises";
import { findProgram, runProgram } from "@lanegate/host";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { describeNeeding } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { DONE, delta, event, FINISH, loopback } from "../testing/loopback.js";
import { createClient } from "./client.js";
import { completionReader } from "./stream.js";
import { serverRoot } from "./url.js";

const STREAM = [
  ": keep-alive\n\n",
  delta({ role: "assistant", content: null }),
  event({ choices: [], prompt_progress: { total: 9 } }),
  delta({ reasoning: "hm ", reasoning_content: "hm " }, { token_ids: [1] }),
  delta({ reasoning_content: "é" }, { token_ids: [2] }),
  delta({ content: "日本🙂" }, { token_ids: [3, 4, 5] }),
  delta({ content: "" }, { token_ids: [6], finish_reason: "stop" }),
  event({ choices: [], usage: { prompt_tokens: 9, completion_tokens: 6, prompt_tokens_details: null } }),
  event({ choices: [], usage: null, sglext: { cached_tokens_details: { host: 4 } } }),
  DONE,
].join("");
const ANSWER = {
  text: "日本🙂",
  reasoning: "hm é",
  reasoningField: "reasoning_content",
  finishReason: "stop",
  tokenIds: [1, 2, 3, 4, 5, 6],
  chunks: [{ tokens: 1 }, { tokens: 1 }, { tokens: 3 }, { tokens: 1, hasText: false }],
  promptTokens: 9,
  completionTokens: 6,
  cachedTokens: null,
  fields: { sglext: { cached_tokens_details: { host: 4 } } },
};

async function chatWith(body: string) {
  const { url } = await loopback((response) => response.end(body));
  return createClient(url).chat({});
}

describe("a stream", () => {
  it("is read one byte at a time, characters split", async () => {
    const { url } = await loopback(async (response) => {
      for (const byte of Buffer.from(STREAM)) {
        response.write(Buffer.of(byte));
        await tick();
      }
      response.end();
    });
    expect(await createClient(url).chat({})).toMatchObject(ANSWER);
  });

  it("gives the events of one read one time", async () => {
    const answer = await chatWith(STREAM);
    expect(answer).toMatchObject(ANSWER);
    expect(new Set(answer.chunks.map(({ atMs }) => atMs)).size).toBe(1);
  });

  it("gives one answer wherever it is split, with any line ending", () => {
    const cuts = fc.array(fc.nat(STREAM.length));
    const property = fc.property(cuts, fc.constantFrom("\n", "\r\n", "\r"), (places, ending) => {
      const text = STREAM.replaceAll("\n", ending);
      const reader = completionReader("u", String);
      const edges = [0, ...places.sort((a, b) => a - b), text.length];
      for (let at = 1; at < edges.length; at++) reader.read(text.slice(edges[at - 1], edges[at]), at);
      expect(reader.end(0)).toMatchObject(ANSWER);
    });
    fc.assert(property, { seed: 8 });
  });

  it("of any events gives an answer or says what is wrong", () => {
    const fields = [
      "delta",
      "message",
      "text",
      "token_ids",
      "tokens",
      "logprobs",
      "finish_reason",
      "usage",
      "timings",
      "stop",
    ];
    const anything = fc.dictionary(fc.constantFrom(...fields), fc.jsonValue({ maxDepth: 2 }));
    const piece = fc.oneof(
      fc.string(),
      anything.map(event),
      anything.map((choice) => event({ choices: [choice] })),
    );
    const property = fc.property(fc.array(piece, { maxLength: 5 }), (pieces) => {
      const reader = completionReader("url", (text) => text);
      let outcome: unknown;
      try {
        for (const text of [...pieces, FINISH, DONE]) reader.read(text, 1);
        outcome = typeof reader.end(2).text;
      } catch (error) {
        outcome = (error as Error).name;
      }
      expect(["string", "EndpointError"]).toContain(outcome);
    });
    fc.assert(property, { seed: 8 });
  });

  it("times reasoning apart from visible text", () => {
    const reader = completionReader("u", String);
    const events = [delta({ role: "assistant" }), delta({ reasoning: "a" }), delta({ content: "b" }), FINISH + DONE];
    for (const [at, text] of events.entries()) reader.read(text, at * 10);
    expect(reader.end(35)).toMatchObject({ ttftMs: 10, firstTextMs: 20, totalMs: 35, reasoningField: "reasoning" });
  });

  it("sizes chunks by running totals, but not by one final total", async () => {
    const counted = (total?: number) => event({ choices: [{ text: "x" }], usage: { completion_tokens: total } });
    const sizes = async (...totals: (number | undefined)[]) =>
      (await chatWith(totals.map(counted).join("") + FINISH + DONE)).chunks.map(({ tokens }) => tokens);
    expect(await sizes(2, 5)).toEqual([2, 3]);
    expect(await sizes(undefined, 5)).toEqual([null, null]);
  });

  it.each([
    [
      "an error object",
      delta({ content: "a" }) + event({ error: { message: "out of memory" } }) + DONE,
      "stream_error",
    ],
    ["an error event", "event: error\ndata: out of memory\n\n", "stream_error"],
    ["an error field", 'error: {"message":"out of memory"}\n\n', "stream_error"],
    ["an error document", '{"object":"error","message":"out of memory"}', "stream_error"],
    ["an aborted request", delta({ content: "a" }, { finish_reason: "abort" }) + DONE, "stream_error"],
    ["no ending", delta({ content: "a" }), "stream_cut_short"],
    ["neither usage nor [DONE] after its finish", FINISH, "stream_cut_short"],
    ["half an event", `${FINISH}data: {"usage":{"prom`, "stream_cut_short"],
    ["nothing", "", "stream_cut_short"],
    ["a web page", "<html>hello</html>", "bad_reply"],
  ])("with %s inside a 200 is an error", async (_name, body, code) => {
    await expect(chatWith(body)).rejects.toMatchObject({ code });
  });

  it("that is reset is an error, and is not sent again", async () => {
    const { url, requests } = await loopback((response) => response.write(FINISH, () => response.destroy()));
    await expect(createClient(url).chat({})).rejects.toMatchObject({ code: "stream_cut_short" });
    expect(requests).toHaveLength(1);
  });

  it("ends at [DONE] though the connection stays open", async () => {
    const { url } = await loopback((response) => response.write(STREAM));
    expect(await createClient(url).chat({})).toMatchObject(ANSWER);
  });

  it("loses nothing to a byte order mark", async () => {
    expect((await chatWith(`\uFEFF${delta({ content: "a" })}${FINISH}${DONE}`)).text).toBe("a");
  });

  it("needs no [DONE] once its usage has come", async () => {
    expect((await chatWith(FINISH + event({ choices: [], usage: { prompt_tokens: 3 } }))).promptTokens).toBe(3);
  });

  it("may be one JSON document", async () => {
    const body = JSON.stringify({ choices: [{ message: { content: "hi" }, finish_reason: "stop" }] }, null, 1);
    expect(await chatWith(body)).toMatchObject({ text: "hi", streamed: false });
  });

  it("is limited by silence, not by length", async () => {
    const { url } = await loopback(async (response, { body }) => {
      if (body.silent) return;
      await sleep(50);
      response.end(STREAM);
    });
    const client = createClient(url);
    await expect(client.chat({ silent: true }, { timeoutMs: 30 })).rejects.toMatchObject({ code: "timed_out" });
    await expect(client.chat({ silent: true }, { signal: AbortSignal.timeout(30) })).rejects.toThrow(/timeout/);
    expect(await client.chat({})).toMatchObject(ANSWER);
  });
});

describe("a server that", () => {
  const repeating = async (text: string) => {
    const { url } = await loopback(async (response) => {
      for (; !response.destroyed; await tick()) response.write(text);
    });
    return createClient(url);
  };

  it.each([": ping\n\n", delta({})])("keeps sending %j and no token counts as silent", async (text) => {
    await expect((await repeating(text)).chat({}, { timeoutMs: 50 })).rejects.toMatchObject({ code: "timed_out" });
  });

  it.each([{ token_ids: [7] }, {}])("streams far past its cap, with %j, is cut off", async (ids) => {
    const client = await repeating(delta({ content: "again" }, ids));
    await expect(client.chat({ max_tokens: 8 })).rejects.toThrow("at most 8 were asked for");
  });

  it.each([{ completion_tokens: -1 }, { prompt_tokens: "many" }, { prompt_tokens_details: { cached_tokens: -5 } }])(
    "reports %j is refused",
    (usage) =>
      expect(chatWith(FINISH + event({ choices: [], usage }) + DONE)).rejects.toThrow("a whole number, 0 or more"),
  );

  it("quotes a request in its error shows no key of its fields", async () => {
    const { url, requests } = await loopback((response, { body }) =>
      response.writeHead(500).end(`bad ${body.api_key}`),
    );
    const chat = createClient(url, { env: { MINE: "hunter" } }).chat({ api_key: "{env:MINE}", prompt: "{env:MINE}" });
    await expect(chat).rejects.toThrow("500: bad [redacted]");
    expect(requests[0]?.body).toMatchObject({ api_key: "hunter", prompt: "{env:MINE}" });
  });
});

it("keeps long answers apart that arrive together", async () => {
  const { url } = await loopback((response, { body }) =>
    response.end(delta({ content: body.word.repeat(1e5) }) + FINISH + DONE),
  );
  const words = ["é", "日", "🙂", "a"];
  const answers = await Promise.all(words.map((word) => createClient(url).chat({ word })));
  expect(answers.map(({ text }, at) => text === words[at].repeat(1e5))).toEqual([true, true, true, true]);
});

describeNeeding("openssl", findProgram("openssl") !== null, "https", () => {
  it("streams an answer", async () => {
    const file = join(scratchDir(), "own.pem");
    const made = "req -x509 -newkey ed25519 -nodes -subj /CN=own";
    await runProgram(["openssl", ...made.split(" "), "-keyout", `${file}.key`, "-out", file], { timeoutMs: 60_000 });
    const own = { key: readFileSync(`${file}.key`), cert: readFileSync(file) };
    const server = createSecureServer(own, (_request, response) => response.end(STREAM));
    await once(server.listen(0, "127.0.0.1"), "listening");
    vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
    onTestFinished(() => void [server.close(), vi.unstubAllEnvs()]);
    expect(await createClient(`https://127.0.0.1:${server.address().port}`).chat({})).toMatchObject(ANSWER);
  });
});

describe("https to a plain server", () => {
  it("names the scheme when the server answers the greeting", async () => {
    const { url } = await loopback((response) => response.end());
    await expect(createClient(url.replace("http", "https")).get("/health")).rejects.toThrow("try http://");
  });

  it("names it too when the server stays silent", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const server = createServer((socket) => socket.on("data", () => vi.advanceTimersByTime(10_000)));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    onTestFinished(() => void vi.useRealTimers());
    await expect(createClient(`https://127.0.0.1:${server.address().port}`).get("/health")).rejects.toThrow(
      "try http://",
    );
  });
});

describe("a key", () => {
  const env = { MY_KEY: "sk-very-secret\n" };

  it("is sent, and is removed from what comes back", async () => {
    const { url, requests } = await loopback((response, { headers }) =>
      response.writeHead(401).end(JSON.stringify({ error: { message: `bad ${headers.authorization}` } })),
    );
    const client = createClient(`${url}/v1/`, { apiKeyEnv: "MY_KEY", env });
    await expect(client.chat({ seed: 1 })).rejects.toThrow("answered 401: bad Bearer [redacted]");
    expect((await client.get("/server_info")).text).not.toContain("very-secret");
    expect(requests[0]).toMatchObject({
      path: "/v1/chat/completions",
      headers: { authorization: "Bearer sk-very-secret" },
      body: { seed: 1, stream: true, stream_options: { include_usage: true } },
    });
  });

  it.each(["llama", "token", "1234"])("such as %s leaves the data in a reply whole", async (key) => {
    const data = { owned_by: "llamacpp", id: "llama-3", tokens: [1234, 51234] };
    const { url } = await loopback((response, { headers }) =>
      response.end(JSON.stringify({ ...data, api_key: key, argv: ["--api-key", key], sent: headers.authorization })),
    );
    const { json } = await createClient(url, { env: { LANEGATE_API_KEY: key } }).get("/server_info");
    expect(json).toEqual({
      ...data,
      api_key: "[redacted]",
      argv: ["--api-key", "[redacted]"],
      sent: "Bearer [redacted]",
    });
  });

  it("goes to no other origin", async () => {
    const other = await loopback((response) => response.end());
    const { url } = await loopback((response) => response.writeHead(307, { location: other.url }).end());
    const client = createClient(url, { apiKeyEnv: "MY_KEY", env });
    await expect(client.chat({})).rejects.toMatchObject({ reply: { status: 307 } });
    await client.get(`${other.url}/metrics`);
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  it("that is named must be set", () => {
    expect(() => createClient("localhost:1", { apiKeyEnv: "NO_KEY", env })).toThrow("NO_KEY");
  });
});

describe("serverRoot", () => {
  it.each([
    "localhost:8000",
    " http://localhost:8000/ ",
    "http://localhost:8000/v1/",
    "HTTP://localhost:8000/v1/chat/completions",
  ])("reads %s", (address) => expect(serverRoot(address)).toBe("http://localhost:8000"));

  it("keeps a proxy's prefix", () => expect(serverRoot("https://localhost/llm/v1")).toBe("https://localhost/llm"));

  it.each(["", "8080", "8080/v1", "ftp://localhost", "http://me:hunter2@localhost", "localhost?key=hunter2"])(
    "refuses `%s`",
    (address) => {
      expect(() => serverRoot(address)).toThrow(/^(?!.*hunter2).*URL/);
    },
  );
});
