import { join } from "node:path";
import { LanegateError, messageOf } from "@lanegate/core";
import type { DecodeWorkload, EndpointPlan, Leg, LegName } from "@lanegate/schema";
import { openTarget } from "../decode/facts.js";
import { runPass } from "../decode/pass.js";
import { EndpointError } from "../errors.js";
import { checkLibraries } from "../server/libraries.js";
import { type RunningServer, readyToStart, startServer } from "../server/start.js";
import { armIdentities, identifyArm, type PlanOptions } from "./plan.js";

export interface LegOptions extends PlanOptions {
  /** Each leg's server log goes to a folder of its own in here. */
  readonly logDir: string;
  /** Called just before the candidate is started, each time. */
  readonly beforeCandidate?: () => Promise<void>;
  /** Called once a server is ready. The process is `null` if the server runs in a container. */
  readonly whenReady?: (serverPid: number | null) => Promise<void>;
}

export interface LegRequest {
  readonly name: LegName;
  readonly workload: DecodeWorkload;
  /** How many of the prompts to send a second time. */
  readonly repeats?: number;
}

function roleOf(name: LegName): "control" | "candidate" {
  return name.startsWith("A") ? "control" : "candidate";
}

/** One fresh server process and one pass. A server that fails is an observation. */
export async function observeLeg(plan: EndpointPlan, request: LegRequest, options: LegOptions): Promise<Leg> {
  const { name } = request;
  const { baseDir: cwd, signal } = options;
  const role = roleOf(name);
  await requireUnchanged(plan, role, options);
  if (role === "candidate") {
    await requireStartable(plan);
    await options.beforeCandidate?.();
  }

  options.onProgress?.({ task: `${name}: starting the ${role}` });
  const startedAt = performance.now();
  const leg: Leg = { name, startup_ms: 0, start_failure: null, pass: null, libraries: [], repeats: [] };
  let running: RunningServer | undefined;
  try {
    const logPath = join(options.logDir, name, "server.log");
    running = await startServer(plan[role].server, { cwd, signal, logPath, extraBody: plan.workload.request });
    leg.startup_ms = performance.now() - startedAt;
    Object.assign(leg, await measure(plan, request, running, options));
  } catch (error) {
    // A port that somebody else holds, or a missing key, says nothing about this arm.
    if (!(error instanceof EndpointError) || error.kind === "input" || error.code === "port_taken") throw error;
    leg.start_failure = messageOf(error);
  } finally {
    await running?.stop();
  }
  await requireUnchanged(plan, role, options);
  return leg;
}

/** Found before the candidate is announced, a wrong key, address or port costs nothing. */
export async function requireStartable({ candidate }: Pick<EndpointPlan, "candidate">): Promise<void> {
  await readyToStart(candidate.server).catch((cause: unknown) => {
    throw cause instanceof EndpointError
      ? new EndpointError(cause.code, `the candidate: ${cause.message}`, { cause })
      : cause;
  });
}

async function measure(
  plan: EndpointPlan,
  { name, workload, repeats = 0 }: LegRequest,
  { client, pid }: RunningServer,
  options: LegOptions,
): Promise<Pick<Leg, "pass" | "libraries" | "repeats">> {
  const { server: spec, libraries } = plan[roleOf(name)];
  // A container's processes are not our descendants, so nothing about them can be concluded from ours.
  const isOurs = spec.stop === undefined;
  await options.whenReady?.(isOurs ? pid : null);
  const requestOptions = { signal: options.signal, timeoutMs: plan.request_timeout_ms };
  const target = await openTarget(client, spec.model, requestOptions);
  const progress = (task: string) => (done: number, total: number) =>
    options.onProgress?.({ task: `${name}: ${task}`, done, total });

  const pass = await runPass(target, workload, progress("measuring"));
  const repeated = { ...workload, prompts: workload.prompts.slice(0, repeats) };
  const again =
    repeats > 0 && pass.failure === null ? await runPass(target, repeated, progress("measuring noise")) : null;
  // Looked for last, since Python and ggml load their kernels on first use.
  const checks = pid === null ? [] : await checkLibraries(pid, libraries, options.baseDir);
  return {
    pass: { ...pass, failure: pass.failure ?? again?.failure ?? null },
    libraries: checks.map((check) =>
      isOurs || check.loaded || check.others.length > 0 ? check : { ...check, loaded: null },
    ),
    repeats: again?.rows ?? [],
  };
}

/** A run lasts long enough for a build to finish beside it, and servers' files are too large to copy. */
export async function requireUnchanged(
  plan: Pick<EndpointPlan, "control" | "candidate">,
  role: "control" | "candidate",
  options: PlanOptions,
): Promise<void> {
  const [planned, found] = [armIdentities(role, plan[role]), await identifyArm(role, plan[role], options)];
  const changed = Object.keys({ ...planned, ...found }).filter((name) => planned[name] !== found[name]);
  if (changed.length > 0)
    throw new LanegateError("refused", "drift", `changed since it was hashed: ${changed.join(", ")}`);
}
