import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { createClient } from "../client/client.js";
import { servedModel } from "../client/models.js";
import { completionReader } from "../client/stream.js";
import { rowOf } from "../decode/request.js";
import { ENGINES } from "../engines/index.js";
import { loadSuite } from "../suite/load.js";
import { DONE, delta, event, FINISH, loopback } from "../testing/loopback.js";
import { benchEndpoint } from "./bench.js";
import { benchPath, readBench, writeBench } from "./store.js";

const prompts = ["one", "two"].map((id) => ({ id, class: id, prompt: id }));

/** Sends 120 tokens in twelve chunks. Like older vLLM and SGLang, it omits a cached count of zero. */
async function engine(owner: string, { reportsHits = true } = {}) {
  const seen = new Set<string>();
  let answers = 0;
  const server = await loopback(async (response, { path, body }) => {
    if (path === "/v1/models") return response.end(JSON.stringify({ data: [{ id: "org/m", owned_by: owner }] }));
    if (path === "/metrics") {
      const series = { generation: 120, spec_decode_num_draft: 90, spec_decode_num_accepted: 60 };
      return response.end(
        Object.entries(series)
          .map(([name, each]) => `vllm:${name}_tokens_total ${500 + each * answers}\n`)
          .join(""),
      );
    }
    if (path !== "/v1/chat/completions") return response.writeHead(404).end();
    const key = JSON.stringify([body.messages, body.cache_salt]);
    const details = reportsHits && seen.has(key) ? { cached_tokens: 16 } : null;
    seen.add(key);
    for (let chunk = 0; chunk < 12; chunk++) {
      response.write(delta({ content: "abc" }, body.return_token_ids ? { token_ids: Array(10).fill(chunk) } : {}));
      await sleep(5);
    }
    answers++;
    // With a clock of the server's own, no verdict here depends on this machine's load.
    response.write(event({ choices: [], timings: { predicted_n: 120, predicted_ms: 1 } }));
    response.end(
      FINISH +
        event({ choices: [], usage: { prompt_tokens: 20, completion_tokens: 120, prompt_tokens_details: details } }) +
        DONE,
    );
  });
  return { url: server.url, chats: () => server.requests.filter(({ body }) => body.messages).map(({ body }) => body) };
}

describe("benchEndpoint", () => {
  it("stays cold on a second run, proves it by a positive control, and reads draft counters", async () => {
    const { url, chats } = await engine("vllm");
    await benchEndpoint(url, { prompts });
    expect(await benchEndpoint(url, { prompts })).toMatchObject({
      verdict: "pass",
      formula: "99-intervals",
      summary: { draft_tokens: 180, accepted_draft_tokens: 120, output_tokens: 120 },
      pass: { counted_tokens: 240, positive_control: { cached_tokens: 16 } },
    });
    expect(chats()[0]).toMatchObject({ model: "org/m", temperature: 0, seed: 1, max_tokens: 512 });
  });

  it("asks nothing of the server if its result could not be kept, or would not be greedy", async () => {
    const [{ url, chats }, outDir] = [await engine("vllm"), scratchDir()];
    writeFileSync(benchPath(outDir), "earlier");
    await expect(benchEndpoint(url, { outDir })).rejects.toThrow("an earlier result");
    await expect(benchEndpoint(url, { outDir: benchPath(outDir) })).rejects.toThrow("a file, not a folder");
    await expect(benchEndpoint(url, { extraBody: { temperature: 1 } })).rejects.toThrow(
      "extraBody.temperature: is fixed",
    );
    expect(chats()).toEqual([]);
  });

  it("names the flag when no hit is ever reported, and asks SGLang for no ids", async () => {
    const { url } = await engine("sglang", { reportsHits: false });
    const { verdict, formula, gates } = await benchEndpoint(createClient(url), { prompts });
    expect([verdict, formula]).toEqual(["unknown", "official"]);
    expect(gates.find(({ id }) => id === "cold")?.reason).toContain("with --enable-cache-report,");
  });

  it("sends a canonical prompt four times, each behind a new nonce", async () => {
    const { url, chats } = await engine("vllm");
    const bench = await benchEndpoint(url, { canonical: { id: "c", text: "Tell me.", minOutputTokens: 100 } });
    const sent = chats()
      .slice(0, 4)
      .map(({ messages }) => (messages as { content: string }[])[0]?.content);
    expect([...new Set(sent)]).toEqual(
      Array(4).fill(expect.stringMatching(/^\[LocalMaxxing cache-bust nonce: [0-9a-f]+\]\nTell me\.$/)),
    );
    expect(bench).toMatchObject({ verdict: "pass", formula: "official", pass: { rows: { length: 3 } } });
  });

  it("gives a stored result's figures from its arrival times, not from its summary", async () => {
    const [dir, bench] = [scratchDir(), await benchEndpoint((await engine("vllm")).url, { prompts })];
    await writeBench(dir, { ...bench, tok_s: 1e9 });
    expect(await readBench(dir)).toEqual(bench);
    writeFileSync(
      benchPath(dir),
      readFileSync(benchPath(dir), "utf8").replace('"schema_version":2', '"schema_version":3'),
    );
    await expect(readBench(dir)).rejects.toThrow("upgrade Lanegate");
  });
});

it("a result stored in format 1 opens with the figures that it was stored with", async () => {
  const path = join(REPO_ROOT, "fixtures/endpoint/bench.json");
  const { verdict, formula, tok_s, summary, pass } = JSON.parse(readFileSync(path, "utf8"));
  expect(await readBench(path)).toMatchObject({ verdict, formula, tok_s, summary, pass });
});

describe("a suite", () => {
  const load = (text: string) => {
    const path = join(scratchDir(), "suite.yaml");
    writeFileSync(path, text);
    return loadSuite(path);
  };

  it("is by default 13 prompts in 5 classes", async () => {
    const suite = await loadSuite();
    expect([new Set(suite.map(({ prompt }) => prompt)).size, new Set(suite.map((entry) => entry.class)).size]).toEqual([
      13, 5,
    ]);
  });

  it("takes texts and entries", async () => {
    expect(await load("prompts:\n  - Hello\n  - { id: 7, class: code, prompt: Sort it }")).toEqual([
      { id: "prompt-1", class: "general", prompt: "Hello" },
      { id: "7", class: "code", prompt: "Sort it" },
    ]);
  });

  it("refuses a prompt that YAML would cut or take for a key, and no other", async () => {
    await expect(load("- a\n- Explain bug #12 to me")).rejects.toThrow(":2: YAML ends this prompt at `#`");
    await expect(load("- In French: good morning")).rejects.toThrow("a text that holds a colon needs quotes");
    const suite = await load('- Explain bug # a comment\n- "Explain bug #12"\n- C# or F#\n- |\n  Explain bug #13');
    expect(suite.map(({ prompt }) => prompt.trim())).toEqual([
      "Explain bug",
      "Explain bug #12",
      "C# or F#",
      "Explain bug #13",
    ]);
  });

  it("refuses a class that is spelled in two ways", async () => {
    const suite = (name: string) => load(`- { class: C, prompt: a }\n- { class: ${name}, prompt: b }`);
    await expect(suite("c")).rejects.toThrow(":2: [1]: its class `c` was spelled `C` before");
    expect(await suite("C++")).toHaveLength(2);
  });

  it("names a repeated prompt and a misspelt key by line", async () => {
    await expect(load("- a\n- b\n- a")).rejects.toThrow(":3: [2]: repeats an earlier prompt");
    await expect(load("- a\n- promt: b")).rejects.toThrow("did you mean `prompt`?");
  });
});

describe("a model's name", () => {
  const listing = async (...data: object[]) =>
    createClient((await loopback((response) => response.end(JSON.stringify({ data })))).url);

  it("must be one that the server lists, under any of its spellings", async () => {
    const client = await listing({ id: "qwen3:latest" }, { id: "/models/m.gguf", aliases: ["mine"] });
    for (const id of ["qwen3", "m.gguf", "mine"]) expect((await servedModel(client, id)).id).toBe(id);
    await expect(servedModel(client, "other-model")).rejects.toThrow("no model `other-model`; it has qwen3:latest, ");
  });

  it("is the first of several only with a note of that", async () => {
    expect(await servedModel(await listing({ id: "a" }, { id: "b" }))).toMatchObject({ id: "a", firstOf: 2 });
  });
});

it("sends a key in the request's fields, stores none, and warns of a suppressed end", async () => {
  const [{ url, chats }, outDir] = [await engine("vllm"), scratchDir()];
  const { warnings } = await benchEndpoint(url, {
    prompts,
    outDir,
    extraBody: { api_key: "hunter", ignore_eos: true },
  });
  expect(chats()[0]).toMatchObject({ api_key: "hunter" });
  expect(readFileSync(benchPath(outDir), "utf8")).not.toContain("hunter");
  expect(warnings[0]).toContain("`ignore_eos`");
});

it("keeps the answers that an interrupted run had", async () => {
  const [{ url }, outDir, stop] = [await engine("vllm"), scratchDir(), new AbortController()];
  const onProgress = ({ done }: { done?: number }) => void (done === 1 && stop.abort(new Error("stopped")));
  await expect(benchEndpoint(url, { prompts, outDir, signal: stop.signal, onProgress })).rejects.toThrow("stopped");
  expect(await readBench(outDir)).toMatchObject({ verdict: "unknown", tok_s: null, pass: { rows: { length: 1 } } });

  const again = new AbortController();
  const options = {
    prompts,
    partial: true,
    signal: again.signal,
    onProgress: ({ done }) => done === 1 && again.abort(),
  };
  expect((await benchEndpoint(url, options)).pass.rows).toHaveLength(1);
});

it("reads SGLang's ids, chunk sizes and drafts", () => {
  const reader = completionReader("u", String);
  const counted = (total: number) =>
    event({ choices: [{ delta: { content: "a" } }], usage: { completion_tokens: total } });
  const spec_tokens_details = { spec_num_proposed_drafts: 6, spec_num_correct_drafts: 2 };
  const extensions = [{ output_ids: [[5, 6, 7, 8]] }, { spec_tokens_details }].map((sglext) =>
    event({ choices: [], sglext }),
  );
  reader.read([counted(1), counted(4), counted(4), FINISH, ...extensions, DONE].join(""), 1);
  expect(rowOf("p", reader.end(2), ENGINES.sglang)).toMatchObject({
    token_ids: [5, 6, 7, 8],
    chunk_tokens: [1, 3, 0],
    draft: { drafted: 6, accepted: 2 },
  });
});
