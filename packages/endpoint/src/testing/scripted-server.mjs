// A model server for tests, in the dialect of vLLM or SGLang. A token is a word, and what comes next depends only on
// how many came before. `node scripted-server.mjs --port P [flags]`, or `createScriptedServer(flags)`.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const FAULTS = {
  die: () => process.exit(9),
  stall: () => new Promise(() => {}),
  memory() {
    console.error("CUDA error: out of memory");
    process.exit(1);
  },
};

export function createScriptedServer({
  engine = "vllm",
  tokenMs = 0,
  lean = 0,
  sample = 0,
  context = 4096,
  forget,
  fault,
  after = 0,
  logprobs = true,
}) {
  const lengthOf = (messages) => messages[0].content.split(/\s+/).length;
  // `lean` moves probability from the likeliest token to the next.
  const top = (at) =>
    [0.7 - Number(lean), 0.2 + Number(lean), 0.05]
      .map((p, rank) => [Math.log(p), 10 * at + rank])
      .sort((a, b) => b[0] - a[0]);
  let chats = 0;

  async function chat({ messages, max_tokens, api_key }, response) {
    if (api_key) console.log(`asked with ${api_key}`);
    if (fault && ++chats > Number(after)) await FAULTS[fault]();
    const prompt = lengthOf(messages);
    const send = (fields) => response.write(`data: ${JSON.stringify(fields)}\n\n`);
    const owner = /secret number of (\w+)\?/.exec(messages[0].content)?.[1];
    const recalled = owner && owner !== forget && new RegExp(`${owner} is (\\d+)`).exec(messages[0].content)?.[1];
    for (let at = 0; at < max_tokens; at++) {
      if (Number(tokenMs) > 0) await sleep(Number(tokenMs));
      const id = top(prompt + at)[at === 2 ? Number(sample) : 0][1];
      send({ choices: [{ delta: { content: at === 0 && recalled ? recalled : ` w${id}` }, token_ids: [id] }] });
    }
    send({ choices: [{ delta: {}, finish_reason: "length" }] });
    send({
      choices: [],
      usage: { prompt_tokens: prompt, completion_tokens: max_tokens, prompt_tokens_details: { cached_tokens: 0 } },
    });
    response.end("data: [DONE]\n\n");
  }

  const routes = {
    "/health": () => ({}),
    "/version": () => ({ version: "0.1" }),
    "/v1/models": () => ({ data: [{ id: "lab/scripted", owned_by: engine, max_model_len: Number(context) }] }),
    "/tokenize": ({ messages }) => ({ count: lengthOf(messages), tokens: Array(lengthOf(messages)).fill(1) }),
    ...(logprobs &&
      engine === "vllm" && {
        "/v1/completions": ({ prompt }) => {
          const list = Object.fromEntries(
            top(prompt.length)
              .reverse()
              .map(([logprob, id]) => [`token_id:${id}`, logprob]),
          );
          return { choices: [{ finish_reason: "length", logprobs: { top_logprobs: [list] } }] };
        },
      }),
    ...(logprobs &&
      engine === "sglang" && {
        "/generate": ({ input_ids }) => ({
          meta_info: {
            finish_reason: { type: "length" },
            output_top_logprobs: [top(input_ids.length).map(([logprob, id]) => [logprob, id, ` w${id}`])],
          },
        }),
      }),
  };
  return createServer({ noDelay: true }, async (request, response) => {
    const body = request.method === "POST" ? await json(request) : {};
    if (request.url === "/v1/chat/completions") return chat(body, response);
    const route = routes[request.url];
    response.writeHead(route ? 200 : 404).end(JSON.stringify(route?.(body) ?? {}));
  });
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  const options = Object.fromEntries(
    ["port", "tokenMs", "lean", "fault", "after", "api-key"].map((name) => [name, { type: "string" }]),
  );
  const { values } = parseArgs({ options });
  console.log(`pid ${process.pid}`);
  if (values.fault === "deaf") await sleep(600_000);
  createScriptedServer(values).listen(Number(values.port), "127.0.0.1");
}
