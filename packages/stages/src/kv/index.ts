import { join } from "node:path";
import type { ObserveContext, Stage } from "@lanegate/campaign";
import { jsonValueSchema } from "@lanegate/core";
import { identifyServer, serverRoot, withServer } from "@lanegate/endpoint";
import { judgeKv, judgeKvRehearsal, type KvOptions, planKv, rehearseKv, runKv } from "@lanegate/kv-traffic";
import {
  type Identities,
  type Judgement,
  type KvRun,
  kvRunSchema,
  kvSectionSchema,
  kvSettingsSchema,
  type ServerSpec,
  storedServerSchema,
} from "@lanegate/schema";
import { z } from "zod";
import { endpointStage } from "../endpoint/index.js";
import { sectionOf } from "../section.js";
import { servesCandidate } from "./serves-candidate.js";

const planSchema = z.object({ server: storedServerSchema, settings: kvSettingsSchema });
type Plan = z.infer<typeof planSchema>;

const CONCLUSIONS = { pass: "proven", fail: "not_proven", unknown: "unmeasured" } as const;

/** The KV gates. The stage has no candidate of its own: what is on trial is the server as it is declared. */
export const kvStage: Stage<Plan, KvRun> = {
  name: "kv",
  judgeVersion: 2,
  sectionSchema: kvSectionSchema,
  planSchema,
  observationsSchema: kvRunSchema,

  async plan({ campaign }) {
    const { server, quiet_for: quiet_ms, request_timeout: request_timeout_ms, ...settings } = sectionOf(campaign, "kv");
    const plan = {
      server,
      settings: {
        ...settings,
        ...(quiet_ms !== undefined && { quiet_ms }),
        ...(request_timeout_ms && { request_timeout_ms }),
      },
    };
    const url = server.command === undefined ? server.url : undefined;
    return { plan, candidate: null, serverUrl: url && serverRoot(url) };
  },

  async identify({ server, settings }, { baseDir, signal, onProgress }): Promise<Identities> {
    const { files, variables } = await identifyServer(server, { cwd: baseDir, signal, onProgress });
    const named = (kind: string, entries: object): Identities =>
      Object.fromEntries(Object.entries(entries).map(([name, value]) => [`server ${kind}${name}`, value]));
    const declared = { ...named("file ", files), ...named("variable ", variables) };
    if (server.command !== undefined) return declared;
    // A server that is already up can only be known by what it says of itself.
    const preview = await withServer(server, {}, ({ client }) =>
      planKv(client, settings, { model: server.model, baseDir, signal }),
    );
    const { engine, model, build, pool_tokens, context_tokens } = preview.server;
    return { ...declared, ...named("", { engine, model, build, pool_tokens, context_tokens }) };
  },

  async observe({ server, settings }, context) {
    const { baseDir, evidenceDir, signal, onProgress } = context;
    const logPath = join(evidenceDir, "server.log");
    if (server.command !== undefined) await context.performing("model load");
    if (context.mode !== "run") await discloseCandidate(server, context);
    const starting = { cwd: baseDir, logPath, signal, onProgress, extraBody: settings.extra_body };
    return withServer(server, starting, async ({ client, pid }) => {
      if (pid !== null) await context.requireIdle({ serverPids: [pid] });
      const options = { model: server.model, outputLog: logPath, ...trafficOptions(context) };
      return (context.mode === "run" ? runKv : rehearseKv)(client, settings, options);
    });
  },

  judge(_plan, run, { mode }): Judgement {
    const { verdict, decision, gates, advice } = mode === "run" ? judgeKv(run) : judgeKvRehearsal(run);
    const steps = advice.map(({ why, next }) => `${why} ${next}`);
    if (mode !== "run") return { gates, headline: decision, warnings: steps, run_estimate_ms: estimateMs(run) };
    return {
      gates,
      headline: decision,
      warnings: steps.slice(1),
      figures: { engine: run.server.engine, answers: run.plan.answers, pool_tokens: run.plan.pool_tokens },
      conclusion: CONCLUSIONS[verdict],
      ...(verdict !== "pass" && steps[0] !== undefined && { next_action: steps[0] }),
    };
  },
};

/** This stage rehearses on its own server, which may be the one that the endpoint stage has on trial. */
async function discloseCandidate(server: ServerSpec, context: ObserveContext): Promise<void> {
  if (context.campaign.endpoint === undefined || server.command === undefined) return;
  const { files } = await identifyServer(server, { cwd: context.baseDir, signal: context.signal });
  if (servesCandidate({ server, files }, context.resultOf(endpointStage).plan))
    await context.performing("candidate native import");
}

function trafficOptions(context: ObserveContext): KvOptions {
  const { baseDir, evidenceDir, signal, onProgress } = context;
  return {
    baseDir,
    outDir: evidenceDir,
    signal,
    onProgress,
    async beforeTraffic() {
      if (context.mode === "run") await context.beforeCandidate();
      await context.performing("endpoint", "generation");
    },
    afterStage: (name, stage) => context.keep(name, jsonValueSchema.parse(stage)),
  };
}

/** Scales the tiny request's times. It is rough: a short prefill is slow per token, and a long one grows faster. */
function estimateMs({ plan, stages }: KvRun): number {
  const { ttft_ms, total_ms, prompt_tokens } = stages.warm?.sent[0] ?? {};
  const prefilled = plan.warm_tokens + plan.pressure_requests * plan.pressure_tokens;
  const waits = 4 * plan.quiet_ms;
  return waits + plan.total_requests * (total_ms ?? 0) + (prefilled * (ttft_ms ?? 0)) / (prompt_tokens || 1);
}
