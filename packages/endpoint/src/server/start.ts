import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { argument, checkArguments, checkValue, faultText, secretsOfFields, type WorkOptions } from "@lanegate/core";
import { expandHome, type ProcessExit } from "@lanegate/host";
import { type ServerSpec, storedServerSchema } from "@lanegate/schema";
import { z } from "zod";
import { createClient, type EndpointClient } from "../client/client.js";
import { withSecretsFilled } from "../client/key.js";
import { EndpointError } from "../errors.js";
import { type Launch, ownKeyOf, resolveLaunch } from "./launch.js";
import { freePort, isListening } from "./ports.js";
import { type ServerProcess, spawnServer } from "./process.js";

export interface StartOptions extends WorkOptions {
  /** Where the command runs, and so where its relative paths start. */
  readonly cwd?: string;
  /** The server's output is appended here, with secrets removed. */
  readonly logPath?: string;
  /** What the server's own `env` is added to. `process.env` by default. */
  readonly env?: NodeJS.ProcessEnv;
  /** Fields that requests to it will have. A server may print those, so their secrets are removed from its log too. */
  readonly extraBody?: object | undefined;
}

export interface RunningServer {
  readonly client: EndpointClient;
  /** Also the id of its process group. `null` for a server that was already up. */
  readonly pid: number | null;
  /** How the server ended; `null` while it runs. */
  exit(): ProcessExit | null;
  /** The last lines that it printed, if Lanegate started it. */
  logTail?(): string;
  /** Returns once the processes are gone and the port is closed. It leaves a server that was already up alone. */
  stop(): Promise<void>;
}

const READY_TIMEOUT_MS = 20 * 60_000;
const PORT_CLOSE_TIMEOUT_MS = 30_000;
const POLL_MS = 50;

/** Starts the server's `command` and waits until it is ready. With only a `url`, it just makes the client. */
export async function startServer(spec: ServerSpec, options: StartOptions = {}): Promise<RunningServer> {
  checkArguments("startServer", {
    options: [argument.looseOptions({ cwd: argument.path, env: z.object({}), logPath: argument.path }), options],
  });
  const { cwd = process.cwd(), env = process.env, logPath, signal } = options;
  const [fault] = checkValue(storedServerSchema, spec).faults ?? [];
  if (fault !== undefined) throw new EndpointError("bad_server", `the server's ${faultText(fault)}`);
  if (spec.command === undefined) {
    if (spec.url === undefined) throw new EndpointError("bad_server", "a server needs a `url` or a `command`");
    const client = createClient(spec.url, { apiKeyEnv: spec.api_key_env, env });
    return { client, pid: null, exit: () => null, stop: async () => {} };
  }
  const { launch, client } = await readyToStart(spec, env);
  signal?.throwIfAborted();
  const secrets = [...launch.secrets, ...secretsOfFields(withSecretsFilled(options.extraBody ?? {}, launch.env))];
  const server = await spawnServer({ ...launch, secrets }, requireFolder(cwd), logPath && expandHome(logPath));
  try {
    await untilReady(spec, client, server, signal);
  } catch (error) {
    await server.end();
    if (!(error instanceof EndpointError)) throw error;
    const tail = server.logTail();
    throw new EndpointError(error.code, error.message + (tail ? `. Its log ends:\n${tail}` : ", and printed nothing"));
  }
  const { pid, exit, logTail } = server;
  return { client, pid, exit, logTail, stop: () => server.end().then(() => untilClosed(client.url)) };
}

/** All that can be found wrong with a server's declaration without starting it: its address, its key and its port. */
export async function readyToStart(
  spec: ServerSpec,
  env: NodeJS.ProcessEnv = process.env,
): Promise<{ launch: Launch; client: EndpointClient }> {
  const launch = resolveLaunch(spec, await freePort(), env);
  const ownKey = ownKeyOf(launch);
  const client = createClient(launch.url, {
    apiKeyEnv: spec.api_key_env,
    env: { ...launch.env, ...(ownKey && { LANEGATE_API_KEY: ownKey }) },
  });
  if (!(await isListening(client.url))) return { launch, client };
  throw new EndpointError(
    "port_taken",
    `something already answers at ${client.url}; stop it, or use {port} for a free port`,
  );
}

/** Starts a server, and stops it however `work` ends. */
export async function withServer<Result>(
  spec: ServerSpec,
  options: StartOptions,
  work: (server: RunningServer) => Promise<Result>,
): Promise<Result> {
  checkArguments("withServer", { work: [argument.callback, work] });
  const server = await startServer(spec, options);
  try {
    return await work(server);
  } finally {
    await server.stop();
  }
}

/** Starting a program in a folder that is not there fails as if the program were missing. */
function requireFolder(cwd: string): string {
  if (existsSync(expandHome(cwd))) return expandHome(cwd);
  throw new EndpointError("bad_server", `the server's folder ${cwd} does not exist`);
}

async function untilReady(
  spec: ServerSpec,
  client: EndpointClient,
  server: ServerProcess,
  signal?: AbortSignal,
): Promise<void> {
  const { ready_timeout: timeoutMs = READY_TIMEOUT_MS, command = [] } = spec;
  const startedAt = performance.now();
  for (;;) {
    const ready = await isReady(client, Math.min(timeoutMs, 10_000) || POLL_MS, signal);
    const exit = server.exit();
    // `docker run -d` returns at once, and leaves the rest to `stop`.
    if (exit !== null && !(exit.code === 0 && spec.stop !== undefined)) {
      const how = exit.signal ?? `exit code ${exit.code}`;
      throw new EndpointError("server_exited", `\`${command[0]}\` ended (${how}) before it was ready`);
    }
    if (ready) return;
    const waitedMs = performance.now() - startedAt;
    if (waitedMs > timeoutMs) {
      throw new EndpointError(
        "server_not_ready",
        `\`${command[0]}\` was not ready at ${client.url} after ${timeoutMs / 1000} s`,
      );
    }
    await sleep(Math.min(1000, Math.max(POLL_MS, waitedMs / 20)));
  }
}

async function isReady(client: EndpointClient, timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
  try {
    const health = await client.get("/health", { timeoutMs, signal });
    const { ok, status } = health.status === 404 ? await client.get("/v1/models", { timeoutMs, signal }) : health;
    // A refusal also shows that it is up. The first real request then says what is wrong with the key.
    return ok || status === 401 || status === 403;
  } catch (error) {
    if (error instanceof EndpointError) return false;
    throw error;
  }
}

async function untilClosed(url: string): Promise<void> {
  const deadline = performance.now() + PORT_CLOSE_TIMEOUT_MS;
  while (await isListening(url)) {
    if (performance.now() > deadline) {
      throw new EndpointError(
        "server_not_stopped",
        `${url} still answers after its server was stopped; a container needs a \`stop\` command that works`,
      );
    }
    await sleep(POLL_MS);
  }
}
