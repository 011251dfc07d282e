import { existsSync } from "node:fs";
import { publicUrl, type WorkOptions } from "@lanegate/core";
import {
  type EndpointClient,
  type EngineName,
  type ModelAddress,
  recogniseEngine,
  servedModel,
} from "@lanegate/endpoint";
import { resolveUserPath } from "@lanegate/host";
import type { KvServer, KvSettings } from "@lanegate/schema";
import type { Engine } from "./engines/engine.js";
import { CACHES } from "./engines/index.js";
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
export interface Target extends ModelAddress {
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
  const requestOptions = { signal, timeoutMs: settings.request_timeout_ms };
  const model = await servedModel(client, options.model, requestOptions);
  const at = { client, model: model.id, options: requestOptions };
  const given = await scrapeGiven(client, settings.metrics_urls ?? [], signal);
  const ownPage = async (path = "/metrics"): Promise<Scrape[]> =>
    given.some(({ url }) => url === client.url + path) ? [] : [await scrape(client, client.url + path, signal)];

  const announced = settings.engine ?? (await recogniseEngine(client, model, requestOptions)).name;
  const isHidden = announced === "generic" && settings.engine === undefined;
  const name = isHidden ? await behindProxy(givenLog, [...given, ...(await ownPage())]) : announced;
  const engine = CACHES[name];
  await engine.load?.(at);
  const facts = await engine.describe(at);
  const own = await ownPage(facts.metricsPath);
  const metrics = pagesToRead(engine, given, own);
  const ownLog = name === "llama-server" && outputLog !== undefined && existsSync(outputLog) ? outputLog : null;
  const logPath = engine.readsLog ? (givenLog ?? ownLog) : null;
  const told: KvServer = {
    engine: name,
    model: model.id,
    build: facts.version,
    pool_tokens: null,
    pool_source: null,
    context_tokens: model.contextTokens ?? facts.contextTokens,
    slots: facts.slots,
    prefix_reuse: null,
    host_tier: null,
    host_capacity_bytes: null,
    host_capacity_tokens: null,
    stats_interval_ms: null,
    reads_log: logPath !== null,
    metrics_urls: metrics.map(({ url }) => publicUrl(url)),
    ...(model.firstOf !== undefined && { first_of: model.firstOf }),
  };
  const server = { ...told, ...(await engine.inspect({ ...at, server: told, logPath, metrics })) };
  return { ...at, engine, server, logPath, metricsUrls: metrics.map(({ url }) => url), cgroupDir };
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
async function behindProxy(logPath: string | null, pages: readonly Scrape[]): Promise<EngineName> {
  const named = Object.values(CACHES).find((engine) => pages.some((page) => showsEngine(page, engine)))?.name;
  return named ?? (logPath !== null && (await readNinferStartup(logPath)) !== null ? "ninfer" : "generic");
}

/** Replicas' pages replace the server's own, which would count one of them twice. LMCache's page adds to it. */
function pagesToRead(engine: Engine, given: Scrape[], own: Scrape[]): Scrape[] {
  if (engine.metricsPrefix === null) return [];
  if (given.some((page) => showsEngine(page, engine))) return given;
  return [...own.filter((page) => showsEngine(page, engine)), ...given];
}
