import { existsSync, readFileSync } from "node:fs";
import { cpus, release, totalmem, type } from "node:os";
import { type HostFacts, type ServerFacts, showsRandomWeights } from "@lanegate/schema";
import { z } from "zod";
import type { EndpointClient, RequestOptions } from "../client/client.js";
import { servedModel } from "../client/models.js";

const ENGINES = new Map<string | null, { engine: ServerFacts["engine"]; infoPath?: string }>([
  ["llamacpp", { engine: "llama.cpp", infoPath: "/props" }],
  ["vllm", { engine: "vllm", infoPath: "/version" }],
  ["sglang", { engine: "sglang", infoPath: "/server_info" }],
  ["ninfer", { engine: "ninfer" }],
]);

const text = z.string().nullable().catch(null);
// Only these fields are read: SGLang's reply also holds its launch arguments, key included.
const infoSchema = z.object({
  version: text,
  build_info: text,
  chat_template: text,
  model_path: text,
  load_format: text,
  default_generation_settings: z.object({ n_ctx: z.int().positive() }).nullable().catch(null),
});

export async function serverFacts(
  client: EndpointClient,
  model: string | undefined,
  options: RequestOptions,
): Promise<ServerFacts> {
  const served = await servedModel(client, model, options);
  const { engine, infoPath } = ENGINES.get(served.ownedBy) ?? { engine: "other" };
  const info =
    infoPath === undefined ? undefined : infoSchema.safeParse((await client.get(infoPath, options)).json).data;
  return {
    engine,
    version: info?.version ?? info?.build_info ?? null,
    model: served.id,
    context_tokens: served.contextTokens ?? info?.default_generation_settings?.n_ctx ?? null,
    random_weights:
      info?.load_format === "dummy" || showsRandomWeights([served.id, info?.model_path, info?.chat_template].join(" ")),
  };
}

export function hostFacts(): HostFacts {
  const osRelease = existsSync("/etc/os-release") ? readFileSync("/etc/os-release", "utf8") : "";
  return {
    cpu: cpus()[0]?.model.trim() || "unknown",
    memory_bytes: totalmem(),
    os: /^PRETTY_NAME="?([^"\n]+)/m.exec(osRelease)?.[1] ?? `${type()} ${release()}`,
  };
}
