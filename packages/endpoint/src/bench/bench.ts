import { randomBytes } from "node:crypto";
import {
  argument,
  checkArguments,
  checkValue,
  formatPath,
  type JsonValue,
  publicFields,
  type WorkOptions,
} from "@lanegate/core";
import {
  type DecodePass,
  type DecodeWorkload,
  type EndpointBench,
  isLoopbackUrl,
  requestFieldsSchema,
  type SuitePrompt,
} from "@lanegate/schema";
import { z } from "zod";
import { clientArgument, createClient, type EndpointClient } from "../client/client.js";
import { hostFacts, openTarget } from "../decode/facts.js";
import { INTERRUPTED } from "../decode/gates.js";
import { runPass } from "../decode/pass.js";
import { JUDGE_VERSION } from "../decode/rates.js";
import { ask, type Target } from "../decode/request.js";
import { EndpointError } from "../errors.js";
import { STANDARD_SUITE } from "../suite/standard.js";
import { judgeBench } from "./judge.js";
import { makeBenchFolder, writeBench } from "./store.js";

export interface BenchOptions extends WorkOptions {
  readonly model?: string | undefined;
  readonly apiKeyEnv?: string | undefined;
  /** Lanegate's own suite by default. */
  readonly prompts?: readonly SuitePrompt[] | undefined;
  /** In place of a suite: a prompt of the service, measured as its official client would. */
  readonly canonical?: { readonly id: string; readonly text: string; readonly minOutputTokens: number } | undefined;
  /** 512 by default; with `canonical`, the least that earns the badge. */
  readonly maxTokens?: number | undefined;
  /** Fields added to each request. `null` takes one out. */
  readonly extraBody?: Record<string, JsonValue> | undefined;
  /** The longest wait for an answer's next token. 10 minutes by default. */
  readonly timeoutMs?: number | undefined;
  /** A folder for `bench.json`, which is never overwritten. Left out, nothing is written. */
  readonly outDir?: string | undefined;
  /** If `signal` aborts once there are answers, give those instead of throwing. `outDir` gets them either way. */
  readonly partial?: boolean | undefined;
}

const benchOptionsSchema = argument.looseOptions({
  model: z.string(),
  apiKeyEnv: z.string(),
  prompts: z.array(z.object({ id: z.string(), class: z.string(), prompt: z.string() })).min(1),
  canonical: z.object({ id: z.string(), text: z.string(), minOutputTokens: z.int().positive() }),
  maxTokens: z.int().positive(),
  timeoutMs: z.number().positive(),
  outDir: z.string(),
});

const TIMED_REQUESTS = 3;
const MAX_TOKENS = 512;
const TIMEOUT_MS = 600_000;

/** Measures the decode speed of a server that is already up, given by its address or its client. */
export async function benchEndpoint(
  server: string | EndpointClient,
  options: BenchOptions = {},
): Promise<EndpointBench> {
  checkArguments("benchEndpoint", {
    server: [typeof server === "object" ? clientArgument : argument.text, server],
    options: [benchOptionsSchema, options],
  });
  const { canonical, signal, onProgress, outDir, extraBody = {}, timeoutMs } = options;
  requireFairRequest(extraBody);
  const client = typeof server === "string" ? createClient(server, { apiKeyEnv: options.apiKeyEnv }) : server;
  if (outDir !== undefined) makeBenchFolder(outDir);
  const opened = await openTarget(client, options.model, { signal, timeoutMs });
  const target = {
    ...opened,
    options: { signal, timeoutMs: timeoutMs ?? TIMEOUT_MS },
    official: canonical !== undefined,
  };
  const workload: DecodeWorkload = {
    prompts: canonical === undefined ? [...(options.prompts ?? STANDARD_SUITE)] : timedPrompts(canonical),
    max_tokens: options.maxTokens ?? canonical?.minOutputTokens ?? MAX_TOKENS,
    request: extraBody,
  };
  if (canonical !== undefined) {
    onProgress?.({ task: "Warming up" });
    await ask(target, withNonce(canonical.text), workload);
  }
  const pass = await measure(target, workload, options);
  if (pass.rows.length === 0) throw new EndpointError("bad_reply", pass.failure ?? "the suite has no prompt");
  const measurement = {
    schema_version: JUDGE_VERSION,
    measured_at: new Date().toISOString(),
    host: isLoopbackUrl(client.url) ? hostFacts() : null,
    canonical: canonical
      ? { id: canonical.id, text: canonical.text, min_output_tokens: canonical.minOutputTokens }
      : null,
    workload: { ...workload, request: publicFields(extraBody) },
    pass,
  } as const;
  const bench = { kind: "endpoint_bench", ...judgeBench(measurement), ...measurement } as const;
  if (outDir !== undefined) await writeBench(outDir, bench);
  if (!options.partial) signal?.throwIfAborted();
  return bench;
}

/** An interrupted pass keeps the answers that it has. */
async function measure(
  target: Target,
  workload: DecodeWorkload,
  { signal, onProgress }: WorkOptions,
): Promise<DecodePass> {
  let begun: DecodePass | undefined;
  try {
    return await runPass(target, workload, (done, total, soFar) => {
      begun = soFar;
      onProgress?.({ task: "Measuring", done, total });
    });
  } catch (error) {
    if (!signal?.aborted || !begun?.rows.length) throw error;
    return { ...begun, failure: `${INTERRUPTED} ${begun.rows.length} of ${workload.prompts.length} prompts` };
  }
}

function requireFairRequest(request: Record<string, JsonValue>): void {
  const [fault] = checkValue(requestFieldsSchema, request).faults ?? [];
  if (fault !== undefined)
    throw new EndpointError("bad_request", `${formatPath(["extraBody", ...fault.path])}: ${fault.message}`);
}

function timedPrompts({ id, text }: { id: string; text: string }): SuitePrompt[] {
  return Array.from({ length: TIMED_REQUESTS }, (_none, at) => ({
    id: `${id}#${at + 1}`,
    class: id,
    prompt: withNonce(text),
  }));
}

/** The line that the service expects before a canonical prompt, and strips before it checks the text. */
function withNonce(text: string): string {
  return `[LocalMaxxing cache-bust nonce: ${randomBytes(16).toString("hex")}]\n${text}`;
}
