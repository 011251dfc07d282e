import { existsSync, readFileSync } from "node:fs";
import { cpus, release, totalmem, type } from "node:os";
import { type HostFacts, type ServerFacts, showsRandomWeights } from "@lanegate/schema";
import type { EndpointClient, RequestOptions } from "../client/client.js";
import { servedModel } from "../client/models.js";
import { recogniseEngine } from "../engines/index.js";
import type { Target } from "./request.js";

/** Recognises a server, and has it load the model. It generates nothing. */
export async function openTarget(
  client: EndpointClient,
  model: string | undefined,
  options: RequestOptions,
): Promise<Target> {
  const served = await servedModel(client, model, options);
  const engine = await recogniseEngine(client, served, options);
  const at = { client, model: served.id, options };
  await engine.load?.(at);
  const facts = await engine.describe(at);
  const server: ServerFacts = {
    engine: engine.recordName,
    version: facts.version,
    model: served.id,
    context_tokens: served.contextTokens ?? facts.contextTokens,
    random_weights: facts.randomWeights || showsRandomWeights(served.id),
    ...(facts.speculates && { speculates: true }),
    ...(served.firstOf !== undefined && { first_of: served.firstOf }),
  };
  return { client, engine, server, metricsPath: facts.metricsPath ?? "/metrics", options, official: false };
}

export function hostFacts(): HostFacts {
  const osRelease = existsSync("/etc/os-release") ? readFileSync("/etc/os-release", "utf8") : "";
  return {
    cpu: cpus()[0]?.model.trim() || "unknown",
    memory_bytes: totalmem(),
    os: /^PRETTY_NAME="?([^"\n]+)/m.exec(osRelease)?.[1] ?? `${type()} ${release()}`,
  };
}
