import { z } from "zod";
import { EndpointError } from "../errors.js";
import { type EndpointClient, type RequestOptions, statusError } from "./client.js";

export interface ServedModel {
  readonly id: string;
  /** Names the engine: `llamacpp`, `vllm`, `sglang`, `ninfer`. */
  readonly ownedBy: string | null;
  readonly contextTokens: number | null;
}

const modelsSchema = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      owned_by: z.string().nullable().catch(null),
      max_model_len: z.int().positive().nullable().catch(null),
    }),
  ),
});

/** The model with this id, or else the first that the server lists. A server that lists none needs `id`. */
export async function servedModel(client: EndpointClient, id?: string, options?: RequestOptions): Promise<ServedModel> {
  const reply = await client.get("/v1/models", options);
  const url = `${client.url}/v1/models`;
  if (!reply.ok && reply.status !== 404) throw statusError(url, reply);
  const models = modelsSchema.safeParse(reply.json).data?.data ?? [];
  const model = models.find((listed) => listed.id === id) ?? models[0];
  const name = id ?? model?.id;
  if (name === undefined) {
    throw new EndpointError("bad_reply", `${url} lists no model; check the URL, or name the model yourself`);
  }
  return { id: name, ownedBy: model?.owned_by ?? null, contextTokens: model?.max_model_len ?? null };
}
