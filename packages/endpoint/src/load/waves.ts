import { randomInt } from "node:crypto";
import { grouped } from "@lanegate/core";
import { sinceConnected } from "../client/completion.js";
import { ask, rowOf } from "../decode/request.js";
import { EndpointError } from "../errors.js";
import { STANDARD_SUITE } from "../suite/standard.js";
import type { EnergyMeter } from "./energy.js";
import { type LoadPoint, type LoadRequest, pointName, type Wave } from "./point.js";
import { fitFiller } from "./sizing.js";
import type { LoadTarget } from "./target.js";
import { probeFor, SHORT_QUESTION, timesOf } from "./times.js";

export interface WaveOptions {
  /** Picks the texts. Two servers get the same ones in the same round. */
  readonly round?: number;
  /** What prompts end with, so that the answers are real ones. Lanegate's own by default. */
  readonly questions?: readonly string[] | undefined;
  readonly energy?: EnergyMeter | undefined;
}

const OWN_QUESTIONS = STANDARD_SUITE.map(({ prompt }) => prompt);
const WARM_UP = { prompt: 64, output: 4 };
export const CACHE_ALLOWED = { cache_prompt: null, cache_salt: null };
// Sizes are estimates on a server with no tokenizer route.
const LEAST_SHARE_READ = 0.7;

/** Opens each text, so that no cache can hold it. Tokenizers split any digits of one length alike. */
function nonce(): string {
  return `${randomInt(1e7, 1e8)} `;
}

export function requireRoom({ server }: LoadTarget, point: LoadPoint): void {
  const needed = point.depth + point.prompt + point.output;
  if (server.context_tokens === null || needed <= server.context_tokens) return;
  const lack = `needs ${grouped(needed)} tokens, and its context holds ${grouped(server.context_tokens)} for each request`;
  throw new EndpointError("bad_reply", `the load (${pointName(point)}) ${lack}; raise the context, or lower the load`);
}

/** Warms the server up for a load, and returns a function that sends its next wave. */
export async function startWaves(
  given: LoadTarget,
  point: LoadPoint,
  options: WaveOptions = {},
): Promise<() => Promise<Wave>> {
  requireRoom(given, point);
  const target = haltable(given);
  const light = { ...point, depth: 0, prompt: Math.min(point.prompt, WARM_UP.prompt), output: WARM_UP.output };
  const names = Array.from({ length: point.users }, (_none, user) => `${options.round ?? 0} ${user}`);
  await sendWave(target, light, await Promise.all(names.map((name) => messageFor(target, light, name))));

  const contexts = await Promise.all(names.map((name) => contextFor(target, point, name)));
  const { round = 0, questions = OWN_QUESTIONS, energy } = options;
  let wave = 0;
  return async () => {
    const turn = round + wave++;
    const messages = names.map((name, user) =>
      messageFor(target, point, `${name} ${turn}`, contexts[user], questions[(turn + user) % questions.length]),
    );
    return sendWave(target, point, await Promise.all(messages), energy);
  };
}

interface HaltableTarget extends LoadTarget {
  /** Once one request fails the others are dropped, or they would hold up the end, and load whatever is measured next. */
  all<Value>(requests: readonly Promise<Value>[]): Promise<Value[]>;
}

function haltable(target: LoadTarget): HaltableTarget {
  const halt = new AbortController();
  const signal = AbortSignal.any([halt.signal, ...(target.options.signal ? [target.options.signal] : [])]);
  return {
    ...target,
    options: { ...target.options, signal },
    all: (requests) =>
      Promise.all(requests).catch((error: unknown) => {
        halt.abort();
        throw error;
      }),
  };
}

interface Message {
  /** Sent ahead, untimed. */
  readonly context: string;
  readonly text: string;
}

async function contextFor(target: LoadTarget, { depth }: LoadPoint, name: string): Promise<string> {
  if (depth === 0) return "";
  const opening = nonce();
  const wrap = (filler: string): string => opening + filler;
  return wrap(await fitFiller(target, { name: `context ${name}`, tokens: depth }, wrap));
}

async function messageFor(
  target: LoadTarget,
  point: LoadPoint,
  name: string,
  context = "",
  question = SHORT_QUESTION,
): Promise<Message> {
  const [opening, tokens] = [`${context}\n${nonce()}`.trimStart(), point.depth + point.prompt];
  const closing = (await target.count(`${opening}\n\n${question}`)) <= tokens ? question : SHORT_QUESTION;
  const wrap = (filler: string): string => `${opening}${filler}\n\n${closing}`;
  return { context, text: wrap(await fitFiller(target, { name, tokens }, wrap)) };
}

async function sendWave(
  target: HaltableTarget,
  point: LoadPoint,
  messages: readonly Message[],
  energy?: EnergyMeter,
): Promise<Wave> {
  const request = { ...target.engine.fullLengthFields, ...target.extraBody, ...(point.depth > 0 && CACHE_ALLOWED) };
  const workload = { max_tokens: point.output, request };
  // Before every wave, since whatever ran in between may have pushed a context out of the cache.
  const primed = await target.all(
    messages.map(async ({ context }) => (context === "" ? null : ask(target, context, { max_tokens: 1, request }))),
  );
  const joulesSince = energy?.start();
  const sent = await target.all(
    messages.map(async ({ text }) => {
      const answer = await ask(target, text, workload);
      return { text, answer, leftAt: answer.connected?.clockMs ?? 0 };
    }),
  );
  const energy_joules = joulesSince?.() ?? null;

  // Opening hundreds of connections takes the client a while, which is not the server's time.
  const startedAt = Math.min(...sent.map(({ leftAt }) => leftAt));
  const requests: LoadRequest[] = [];
  for (const [user, { text, answer, leftAt }] of sent.entries()) {
    const sent_ms = Math.round((leftAt - startedAt) * 1000) / 1000;
    const row = rowOf("load", sinceConnected(answer), target.engine);
    requireWhole(point, row.prompt_tokens);
    const times = timesOf(row, await probeFor(target, point, { text, row, workload }));
    requests.push({ sent_ms, depth_tokens: primed[user]?.promptTokens ?? point.depth, ...times });
  }
  return { requests, energy_joules };
}

/** Ollama silently drops what does not fit in its context, which would look like a faster prefill. */
function requireWhole({ depth, prompt }: LoadPoint, read: number | null): void {
  if (read === null || read >= LEAST_SHARE_READ * (depth + prompt)) return;
  const cut = `it read ${grouped(read)} of a prompt's ${grouped(depth + prompt)} tokens; raise its context`;
  throw new EndpointError("bad_reply", cut);
}
