import { grouped, publicFields } from "@lanegate/core";
import type { KvPlan, KvServer, KvSettings } from "@lanegate/schema";
import { KvError } from "../errors.js";
import { defaultMinCached, wholeBlocks } from "../judge/threshold.js";
import type { Target } from "../target.js";
import type { Budget } from "./budget.js";
import { fitDocument, type SizedDocument, type Sizer } from "./sizer.js";

const WARM = { shareOfPool: 1 / 5, least: 1024, leastBlocks: 3, most: 57_000 };
const PRESSURE = { ratio: 1.1, requests: 5, least: 256, most: 65_536 };
const OUTPUT_TOKENS = { nonce: 2048, control: 24 };
/** Room for a branch's question and the template around two more turns. */
const TURN_TOKENS = 128;

export type Shape = Omit<KvPlan, "prefix_tokens" | "min_cached_tokens" | "sized_by">;

/** Fills in every choice that does not need the server to count a text. */
export function shapeTraffic({ engine, server }: Target, settings: KvSettings, budget: Budget): Shape {
  const { answers = "nonce", branches = 4, pressure_ratio = PRESSURE.ratio } = settings;
  const pool = settings.pool_tokens ?? server.pool_tokens ?? askForPool(server);
  const context = server.context_tokens ?? pool;
  // Where slots may share one context, a restore fails unless the prefix fits beside the last pressure prompt.
  const neighbours = !engine.sharesPrefix && (server.slots ?? 1) > 1 ? 2 : 1;
  const room = Math.floor(Math.min(context, pool) / neighbours);
  const output = settings.max_output_tokens ?? Math.min(OUTPUT_TOKENS[answers], Math.ceil(room / 8));
  const reserved = { warm: 2 * output + TURN_TOKENS, pressure: output + 8 };

  const usualWarm = Math.min(
    WARM.most,
    Math.max(WARM.least, WARM.leastBlocks * (server.block_tokens ?? 1), Math.round(pool * WARM.shareOfPool)),
  );
  const warm = settings.warm_tokens ?? Math.min(usualWarm, room - reserved.warm);
  // Only a request that takes its slot evicts a prompt, where slots do not share a pool.
  const leastRequests = Math.max(PRESSURE.requests, engine.sharesPrefix ? 0 : (server.slots ?? 0));
  const total = Math.ceil(pool * pressure_ratio);
  const usualEach = Math.max(PRESSURE.least, Math.ceil(total / (settings.pressure_requests ?? leastRequests)));
  const each = settings.pressure_tokens ?? Math.min(usualEach, PRESSURE.most, room - reserved.pressure);
  const pressureRequests = settings.pressure_requests ?? Math.ceil(total / Math.max(1, each));
  requireFit("warm", warm, reserved.warm, settings.warm_tokens ? server.context_tokens : room);
  requireFit("pressure", each, reserved.pressure, settings.pressure_tokens ? server.context_tokens : room);
  if ((settings.min_cached_tokens ?? 0) > warm + reserved.warm) {
    const most = `a branch has at most ${grouped(warm + reserved.warm)} tokens`;
    throw new KvError("bad_settings", `--min-cached-tokens cannot be met: ${most}; lower it, or raise --warm-tokens`);
  }

  // Batching changes rounding, so answers can be compared with a control only when both are sent alone.
  const suitsTogether = engine.sharesPrefix && answers === "nonce" && (server.slots ?? branches) >= branches;
  const continuations = branches + (answers === "control" ? branches + 1 : 0);
  return {
    pool_tokens: pool,
    shape: settings.shape ?? "appended",
    boundary: settings.boundary ?? "none",
    answers,
    branches,
    branch_order: settings.branch_order ?? (suitsTogether ? "together" : "in-turn"),
    warm_tokens: warm,
    pressure_ratio,
    pressure_tokens: each,
    pressure_requests: pressureRequests,
    top_up: pressure_ratio > 1 && settings.pressure_requests === undefined,
    max_output_tokens: output,
    max_requests: budget.maxRequests,
    max_total_tokens: budget.maxTokens,
    optional_gates: settings.optional_gates ?? [],
    seed: settings.seed ?? 1,
    extra_body: publicFields(settings.extra_body ?? {}),
    keep_text: settings.keep_text ?? false,
    quiet_ms: settings.quiet_ms ?? (server.reads_log || server.metrics_urls.length > 0 ? engine.quietMs(server) : 0),
    total_requests: 1 + pressureRequests + continuations,
    total_tokens: warm + output + pressureRequests * (each + output) + continuations * (warm + reserved.warm),
  };
}

/** The most that one branch can cost. */
export function branchTokens({ warm_tokens, max_output_tokens }: Shape): number {
  return warm_tokens + 2 * max_output_tokens + TURN_TOKENS;
}

/** Writes the warm document, and completes the plan with what depends on its size. */
export async function planTraffic(
  shape: Shape,
  settings: KvSettings,
  sizer: Sizer,
  blockTokens: number,
): Promise<{ plan: KvPlan; warm: SizedDocument }> {
  const warm = await fitDocument(sizer, { seed: shape.seed, name: "warm", tokens: shape.warm_tokens }, shape);
  const prefix =
    shape.shape === "appended" ? warm.tokens : await sizer.count([{ role: "user", content: warm.document }]);
  if (wholeBlocks(prefix, blockTokens) <= 0) {
    const why = `the server caches whole blocks of ${grouped(blockTokens)} tokens, and the prefix has only ${grouped(prefix)}`;
    throw new KvError("bad_settings", `${why}; raise --warm-tokens`);
  }
  const minCached = settings.min_cached_tokens ?? defaultMinCached(prefix, blockTokens);
  return { plan: { ...shape, prefix_tokens: prefix, min_cached_tokens: minCached, sized_by: sizer.method }, warm };
}

function askForPool({ engine, reads_log }: KvServer): never {
  const causes: Partial<Record<KvServer["engine"], string>> = {
    generic: "the engine is not recognised",
    ninfer: reads_log
      ? "the log has no readable `server_start` record with a `kv_capacity`"
      : "NInfer tells it only in its request log, which --server-log names",
  };
  const cause = causes[engine] ?? `this ${engine} server does not report it`;
  throw new KvError("pool_unknown", `the KV pool's size is unknown: ${cause}; give it with --pool-tokens N`);
}

function requireFit(name: string, tokens: number, reserved: number, limit: number | null): void {
  if (tokens >= TURN_TOKENS && tokens + reserved <= (limit ?? Number.POSITIVE_INFINITY)) return;
  const why =
    tokens >= TURN_TOKENS
      ? `${grouped(tokens)} tokens and ${grouped(reserved)} for what follows exceed the context of ${grouped(limit ?? 0)}`
      : `it needs at least ${TURN_TOKENS} tokens, and ${grouped(reserved)} more of the context for what follows`;
  throw new KvError(
    "bad_settings",
    `the ${name} prompt does not fit: ${why}; see --${name}-tokens and --max-output-tokens`,
  );
}
