import type { ServerSpec } from "@lanegate/schema";
import { EndpointError } from "../errors.js";
import { isServerFault, nameFailure, type ServerFailure } from "../server/failure.js";
import { type RunningServer, type StartOptions, startServer } from "../server/start.js";
import { type LoadTarget, openLoadTarget, type TargetOptions } from "./target.js";

/** A server died, stalled, ran out of memory, would not start or answered wrongly. */
export class ServerFailed extends EndpointError {
  constructor(
    readonly failure: ServerFailure,
    readonly serverName: string,
    cause: EndpointError,
  ) {
    super(cause.code, `the ${serverName} ${failure.message}`, { cause });
  }
}

export interface LoadServer {
  readonly target: LoadTarget;
  /** `null` for a server that was already up, or runs in a container. */
  readonly pid: number | null;
  readonly startupMs: number;
  /** Does some work on the server, and throws a `ServerFailed` if that is why it fails. */
  use<Result>(work: (target: LoadTarget) => Promise<Result>): Promise<Result>;
}

export interface LoadServerOptions
  extends Omit<StartOptions, "extraBody">,
    Pick<TargetOptions, "extraBody" | "timeoutMs"> {
  /** What messages call it. */
  readonly name?: string;
}

/** Starts a server if it has a command, readies it for measuring, and stops it however `work` ends. */
export async function withLoadServer<Result>(
  spec: ServerSpec,
  options: LoadServerOptions,
  work: (server: LoadServer) => Promise<Result>,
): Promise<Result> {
  const { name = "server", signal, timeoutMs, extraBody } = options;
  const named = <Value>(pending: Promise<Value>, running?: RunningServer): Promise<Value> =>
    pending.catch(async (error: unknown) => {
      throw isServerFault(error) ? new ServerFailed(await nameFailure(error, running), name, error) : error;
    });
  const startedAt = performance.now();
  const running = await named(startServer(spec, options));
  try {
    const opening = openLoadTarget(running.client, { model: spec.model, signal, timeoutMs, extraBody });
    const target = await named(opening, running);
    const isContained = spec.stop !== undefined || /(?:^|\/)(?:docker|podman)$/.test(spec.command?.[0] ?? "");
    return await work({
      target,
      pid: isContained ? null : running.pid,
      startupMs: Math.round(performance.now() - startedAt),
      use: (part) => named(part(target), running),
    });
  } finally {
    await running.stop();
  }
}
