import { argument, checkArguments, didYouMean } from "@lanegate/core";
import { z } from "zod";
import { EndpointError } from "../errors.js";
import { clientArgument, type EndpointClient, type RequestOptions, statusError } from "./client.js";

export interface ServedModel {
  readonly id: string;
  /** Names the engine: `llamacpp`, `vllm`, `sglang`, `ninfer`. */
  readonly ownedBy: string | null;
  readonly contextTokens: number | null;
  /** How many models the server lists, if it has several and none was asked for. */
  readonly firstOf?: number;
}

const modelsSchema = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      aliases: z.array(z.string()).catch([]),
      owned_by: z.string().nullable().catch(null),
      max_model_len: z.int().positive().nullable().catch(null),
    }),
  ),
});

/** The model with this id, which the server must list; with no id, its first. A server that lists none needs `id`. */
export async function servedModel(client: EndpointClient, id?: string, options?: RequestOptions): Promise<ServedModel> {
  checkArguments("servedModel", {
    client: [clientArgument, client],
    id: [argument.text.nullish(), id],
    options: [argument.looseOptions(), options],
  });
  const reply = await client.get("/v1/models", options);
  const url = `${client.url}/v1/models`;
  if (!reply.ok && reply.status !== 404) throw statusError(url, reply);
  const models = modelsSchema.safeParse(reply.json).data?.data ?? [];
  const model = id == null ? models[0] : models.find((listed) => answersTo(listed, id));
  const name = id ?? model?.id;
  if (name === undefined) {
    throw new EndpointError("bad_reply", `${url} lists no model; check the URL, or name the model yourself`);
  }
  // llama-server answers to any name, and the result would be stored under it.
  if (model === undefined && models.length > 0) {
    const names = models.map((listed) => listed.id);
    const hint = didYouMean(name, names) || `; it has ${names.slice(0, 8).join(", ")}`;
    throw new EndpointError("unknown_model", `${client.url} serves no model \`${name}\`${hint}`);
  }
  const served = { id: name, ownedBy: model?.owned_by ?? null, contextTokens: model?.max_model_len ?? null };
  return id == null && models.length > 1 ? { ...served, firstOf: models.length } : served;
}

/** Ollama adds a tag, llama-server may list a whole path, and a proxy may list `openai/*`. */
function answersTo({ id, aliases }: { id: string; aliases: string[] }, asked: string): boolean {
  const isMatch = id.endsWith("*")
    ? asked.startsWith(id.slice(0, -1))
    : id.endsWith(`/${asked}`) || asked.endsWith(`/${id}`);
  return isMatch || [id, ...aliases].some((name) => name === asked || name === `${asked}:latest`);
}
