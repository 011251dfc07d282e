// A LocalMaxxing service on loopback, with the real one's bad habits: no duplicate check, dropped keys, HTML errors.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { pageOf, type Run, ranking, storeRun } from "./runs.js";
import { bodySchema, OWN_PROMPT, type Prompt, validationFailure, verificationIssues } from "./validation.js";

export const STAND_IN_KEY = `bhk_${"0123456789".repeat(4)}`;

/** What can go wrong with a post. With `store-`, the run is stored first. */
export const FAULTS = [
  "html-200",
  "redirect",
  "429",
  "500",
  "reset",
  "hang",
  "store-500",
  "store-reset",
  "store-hang",
  "store-no-id",
  "store-suspicious",
] as const;
export type Fault = (typeof FAULTS)[number];

export interface StandInState {
  /** The user's own runs. */
  readonly runs: Run[];
  /** Other people's. */
  readonly leaderboard: Run[];
  /** One is used up by each post. */
  readonly faults: Fault[];
  readonly requests: { method: string; path: string; authorization: string | undefined; atMs: number }[];
  /** Routes that answer 404 in HTML, as unknown ones do. */
  readonly missingRoutes: string[];
  prompts: Prompt[];
  pageRows: number;
  retryAfterMs: number;
  /** How long a post takes before its run is stored. */
  delayMs: number;
  redirectTo: string;
  modelFileStatus: string;
}

export interface StandIn extends StandInState {
  readonly url: string;
  close(): Promise<void>;
}

export async function startStandIn(settings: Partial<StandInState> = {}, port = 0): Promise<StandIn> {
  const state: StandInState = {
    ...{ runs: [], leaderboard: [], faults: [], requests: [], missingRoutes: [], prompts: [OWN_PROMPT] },
    ...{ pageRows: 100, retryAfterMs: 1000, delayMs: 0, redirectTo: "/moved", modelFileStatus: "ok" },
    ...settings,
  };
  const server = createServer((request, response) => void answer(state, request, response));
  await once(server.listen(port, "127.0.0.1"), "listening");
  const close = async (): Promise<void> => {
    server.closeAllConnections();
    await once(server.close(), "close");
  };
  return Object.assign(state, { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close });
}

function reply(response: ServerResponse, status: number, body: object | string): void {
  const isPage = typeof body === "string";
  response.writeHead(status, { "content-type": isPage ? "text/html" : "application/json" });
  response.end(isPage ? `<!DOCTYPE html><title>${body}</title>` : JSON.stringify(body));
}

async function answer(state: StandInState, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { pathname: path, searchParams: query } = new URL(request.url ?? "/", "http://127.0.0.1");
  const { method = "GET", headers } = request;
  state.requests.push({ method, path, authorization: headers.authorization, atMs: Date.now() });
  if (!/^[\w-]+\/\d/.test(headers["user-agent"] ?? "")) return reply(response, 403, "Error 1010");
  if ((method === "POST" || path === "/api/runs") && headers.authorization !== `Bearer ${STAND_IN_KEY}`) {
    return reply(response, 401, { error: `Unauthorized: ${headers.authorization}` });
  }
  const everyones = ranking([...state.leaderboard, ...state.runs], query);
  switch (state.missingRoutes.includes(path) ? "" : `${method} ${path}`) {
    case "GET /api/leaderboard":
      return reply(response, 200, pageOf("rows", everyones, query, state.pageRows));
    case "GET /api/speed-tests":
      return reply(response, 200, pageOf("speedTests", everyones, query, state.pageRows));
    case "GET /api/runs":
      return reply(response, 200, pageOf("runs", state.runs.toReversed(), query, state.pageRows));
    case "GET /api/agent-context":
      return reply(response, 200, { canonicalPrompts: state.prompts });
    case "POST /api/benchmarks":
      return reply(response, 200, "Benchmarks");
    case "POST /api/speed-tests/dry-run":
    case "POST /api/speed-tests":
      return takeRun(state, await json(request).catch(() => null), path.endsWith("dry-run"), response);
    default:
      return reply(response, 404, "404: This page could not be found.");
  }
}

async function takeRun(state: StandInState, value: unknown, isDry: boolean, response: ServerResponse): Promise<void> {
  const { data: body, error } = bodySchema.safeParse(value);
  if (body === undefined) return reply(response, 400, validationFailure(error));
  const issues = verificationIssues(body, state.prompts);
  if (isDry) {
    const modelFile = { status: state.modelFileStatus, reason: null };
    return reply(response, 200, {
      valid: true,
      parsed: body,
      verification: { verified: issues.length === 0, issues },
      modelFile,
    });
  }
  const fault = state.faults.shift();
  const run = storeRun(body, issues, fault === "store-suspicious");
  await new Promise((resolve) => setTimeout(resolve, state.delayMs));
  if (fault === undefined || fault.startsWith("store-")) state.runs.push(run);

  switch (fault?.replace("store-", "")) {
    case "html-200":
      return reply(response, 200, "Speed tests");
    case "redirect":
      return void response.writeHead(307, { location: state.redirectTo }).end();
    case "429":
      response.setHeader("x-ratelimit-reset", Math.ceil((Date.now() + state.retryAfterMs) / 1000));
      return reply(response, 429, { error: "Rate limit exceeded", retryAfterMs: state.retryAfterMs });
    case "500":
      return reply(response, 500, "Internal Server Error");
    case "reset":
      return void response.socket?.resetAndDestroy();
    case "hang":
      return;
    case "no-id":
      return reply(response, 201, { status: "APPROVED" });
    default:
      return reply(response, 201, run);
  }
}
