import { existsSync } from "node:fs";
import { publicUrl, type WorkOptions } from "@lanegate/core";
import { type EndpointClient, servedModel } from "@lanegate/endpoint";
import { resolveUserPath } from "@lanegate/host";
import { type KvEngine, type KvServer, type KvSettings, kvEngineSchema } from "@lanegate/schema";
import type { Engine } from "./engines/engine.js";
import { ENGINES } from "./engines/index.js";
import { readNinferStartup } from "./engines/ninfer.js";
import { KvError } from "./errors.js";
import { findCgroup } from "./telemetry/cgroup.js";
import { requireLog } from "./telemetry/log-file.js";
import { type Scrape, scrape } from "./telemetry/metrics.js";

export interface KvPlanOptions extends WorkOptions {
  /** The model to ask for. By default, the first that the server lists. */
  readonly model?: string | undefined;
  /** Where relative paths in the settings start. */
  readonly baseDir?: string;
  /** Where the server's own output is being kept. It stands in for `server_log` if the engine logs its cache there. */
  readonly outputLog?: string;
}

/** A server, recognised, with the places where its telemetry is read. */
export interface Target {
  readonly client: EndpointClient;
  readonly engine: Engine;
  readonly server: KvServer;
  readonly logPath: string | null;
  readonly metricsUrls: readonly string[];
  readonly cgroupDir: string | null;
}

/** Finds out what a server is. It generates nothing. */
export async function inspectTarget(
  client: EndpointClient,
  settings: KvSettings,
  options: KvPlanOptions,
): Promise<Target> {
  const { signal, baseDir, outputLog } = options;
  const cgroupDir = settings.cgroup === undefined ? null : findCgroup(settings.cgroup, baseDir);
  const givenLog = settings.server_log === undefined ? null : resolveUserPath(settings.server_log, baseDir);
  if (givenLog !== null) await requireLog(givenLog);
  const model = await servedModel(client, options.model, { signal });
  const given = await scrapeGiven(client, settings.metrics_urls ?? [], signal);
  const ownUrl = `${client.url}/metrics`;
  const own = given.some(({ url }) => url === ownUrl) ? [] : [await scrape(client, ownUrl, signal)];

  const name = settings.engine ?? (await recognise(model.ownedBy, givenLog, [...given, ...own]));
  const engine = ENGINES[name];
  const metrics = pagesToRead(engine, given, own);
  const ownLog = name === "llama-server" && outputLog !== undefined && existsSync(outputLog) ? outputLog : null;
  const logPath = engine.readsLog ? (givenLog ?? ownLog) : null;
  const server: KvServer = {
    engine: name,
    model: model.id,
    build: null,
    pool_tokens: null,
    pool_source: null,
    context_tokens: model.contextTokens,
    slots: null,
    prefix_reuse: null,
    host_tier: null,
    host_capacity_bytes: null,
    host_capacity_tokens: null,
    stats_interval_ms: null,
    reads_log: logPath !== null,
    metrics_urls: metrics.map(({ url }) => publicUrl(url)),
    ...(await engine.inspect({ client, logPath, metrics, signal })),
  };
  return { client, engine, server, logPath, metricsUrls: metrics.map(({ url }) => url), cgroupDir };
}

/** From a whole URL, a path on the server, or a replica's address with or without /v1. */
function metricsUrlOf(address: string, root: string): string {
  if (address.startsWith("/")) return address === "/" ? `${root}/metrics` : root + address;
  if (/^\d+(?:\/|$)/.test(address))
    throw new KvError("bad_settings", "a port alone is no metrics page; write its host too");
  const full = address.includes("://") ? address : `http://${address}`;
  return full.replace(/^(\w+:\/\/[^/?]+)(?:\/v1)?\/?$/, "$1/metrics");
}

async function scrapeGiven(client: EndpointClient, addresses: string[], signal?: AbortSignal): Promise<Scrape[]> {
  const urls = addresses.map((address) => metricsUrlOf(address, client.url));
  const pages = await Promise.all([...new Set(urls)].map((url) => scrape(client, url, signal)));
  const [error] = pages.flatMap((page) => page.error ?? []);
  if (error !== undefined) throw new KvError("no_metrics", `cannot read metrics: ${error}`);
  return pages;
}

function showsEngine({ samples }: Scrape, { metricsPrefix }: Engine): boolean {
  return metricsPrefix !== null && samples.some(({ name }) => name.startsWith(metricsPrefix));
}

/** A proxy hides `owned_by`, so the log and the metrics count too. `timings` does not: NInfer sends it as well. */
async function recognise(ownedBy: string | null, logPath: string | null, pages: readonly Scrape[]): Promise<KvEngine> {
  const names = kvEngineSchema.options;
  const named =
    names.find((name) => ownedBy !== null && ENGINES[name].owner === ownedBy.toLowerCase()) ??
    names.find((name) => pages.some((page) => showsEngine(page, ENGINES[name])));
  return named ?? (logPath !== null && (await readNinferStartup(logPath)) !== null ? "ninfer" : "generic");
}

/** Replicas' pages replace the server's own, which would count one of them twice. LMCache's page adds to it. */
function pagesToRead(engine: Engine, given: Scrape[], own: Scrape[]): Scrape[] {
  if (engine.metricsPrefix === null) return [];
  if (given.some((page) => showsEngine(page, engine))) return given;
  return [...own.filter((page) => showsEngine(page, engine)), ...given];
}
