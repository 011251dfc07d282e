import { argument, checkArguments } from "@lanegate/core";
import type { ServerFacts } from "@lanegate/schema";
import { clientArgument, type EndpointClient, type RequestOptions } from "../client/client.js";
import type { ServedModel } from "../client/models.js";
import type { EngineName, ServerEngine } from "./engine.js";
import { generic } from "./generic.js";
import { llama } from "./llama.js";
import { ollama, ollamaVersion } from "./ollama.js";
import { countMessages } from "./routes.js";
import { sglang } from "./sglang.js";
import { vllm } from "./vllm.js";

const ninfer: ServerEngine = {
  ...generic,
  name: "ninfer",
  owner: "ninfer",
  recordName: "ninfer",
  tokenize: countMessages,
};

export const ENGINES: Readonly<Record<EngineName, ServerEngine>> = {
  "llama-server": llama,
  vllm,
  sglang,
  ollama,
  ninfer,
  generic,
};

/** The engine that a stored result names. */
export function engineOf({ engine }: Pick<ServerFacts, "engine">): ServerEngine {
  return Object.values(ENGINES).find(({ recordName }) => recordName === engine) ?? generic;
}

/** The engine behind a server, or `generic`. It generates nothing. */
export async function recogniseEngine(
  client: EndpointClient,
  model: ServedModel,
  options: RequestOptions = {},
): Promise<ServerEngine> {
  checkArguments("recogniseEngine", { client: [clientArgument, client], model: [argument.having("id"), model] });
  const { id, ownedBy } = model;
  const named = Object.values(ENGINES).find(({ owner }) => owner !== null && owner === ownedBy?.toLowerCase());
  return named ?? ((await ollamaVersion({ client, model: id, options })) === null ? generic : ollama);
}
