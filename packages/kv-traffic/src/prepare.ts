import { checkValue, faultText } from "@lanegate/core";
import { createClient, type EndpointClient } from "@lanegate/endpoint";
import { type KvPlan, type KvServer, type KvSettings, kvSettingsSchema } from "@lanegate/schema";
import { type KvAdvice, setupAdvice } from "./advice/advice.js";
import { KvError } from "./errors.js";
import { inspectTarget, type KvPlanOptions, type Target } from "./target.js";
import { createBudget } from "./traffic/budget.js";
import { planTraffic, shapeTraffic } from "./traffic/plan.js";
import type { Traffic } from "./traffic/script.js";
import { createSender } from "./traffic/sender.js";
import { createSizer, type SizedDocument } from "./traffic/sizer.js";

export interface KvPreview {
  readonly server: KvServer;
  readonly plan: KvPlan;
  /** What already stands in the way of a pass, and how to mend it. */
  readonly advice: KvAdvice[];
}

export interface Prepared {
  readonly target: Target;
  readonly settings: KvSettings;
  readonly traffic: Traffic;
  readonly warm: SizedDocument;
  readonly preview: KvPreview;
}

/** All that comes before the first stage. `mayProbe` allows two small requests to a server that has no tokenizer. */
export async function prepare(
  server: string | EndpointClient,
  given: KvSettings,
  options: KvPlanOptions & { readonly mayProbe: boolean },
): Promise<Prepared> {
  const { signal, onProgress, mayProbe } = options;
  const settings = checkSettings(given);
  onProgress?.({ task: "Sizing the KV traffic" });
  const target = await inspectTarget(typeof server === "string" ? createClient(server) : server, settings, options);
  const budget = createBudget(settings);
  const shape = shapeTraffic(target, settings, budget);
  budget.require(shape.total_requests, shape.total_tokens);

  const send = createSender(target, settings, budget, signal);
  const sizer = await createSizer(target, settings, mayProbe ? send : null);
  // Again, since the sizer's probes are spent from it too.
  budget.require(shape.total_requests, shape.total_tokens);
  const { plan, warm } = await planTraffic(shape, settings, sizer, target.server.block_tokens ?? 1);
  return {
    target,
    settings,
    warm,
    traffic: { plan, send, sizer, budget, signal, onProgress },
    preview: { server: target.server, plan, advice: setupAdvice(target.server, plan) },
  };
}

export function checkSettings(settings: KvSettings, schema = kvSettingsSchema): KvSettings {
  const checked = checkValue(schema, settings);
  if (checked.faults === undefined) return checked.value;
  throw new KvError("bad_settings", checked.faults.map(faultText).join("\n"));
}
