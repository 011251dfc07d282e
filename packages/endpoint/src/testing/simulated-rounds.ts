import { overallVerdict, type Verdict } from "@lanegate/core";
import type { Answer } from "../compare/changes.js";
import { runRounds } from "../compare/observe.js";
import { judgeSpeed } from "../compare/speed.js";
import { ARMS, type ArmName, type Turn } from "../compare/stored.js";
import type { LoadPoint, PointSample } from "../load/point.js";

export const POINT: LoadPoint = { prompt: 500, depth: 0, output: 100, users: 1 };
const RULES: Parameters<typeof runRounds>[0] = {
  points: [POINT],
  goals: [],
  hold: ["prefill", "first-token", "decode", "throughput", "latency"],
  margin_pct: 5,
  min_gain_pct: 1,
  rounds: 24,
  max_time_ms: Number.POSITIVE_INFINITY,
};

/** What a server with these rates would be seen to do. */
export function sampleOf(prefillTokS: number, decodeTokS: number, output = POINT.output): PointSample {
  const first_token_ms = (1000 * POINT.prompt) / prefillTokS;
  const total_ms = first_token_ms + (1000 * (output - 1)) / decodeTokS;
  const counts = { depth_tokens: 0, prompt_tokens: POINT.prompt, cached_tokens: 0, output_tokens: output };
  const request = { sent_ms: 0, first_token_ms, total_ms, decode_tok_s: decodeTokS, ...counts };
  return { waves: [{ requests: [request], energy_joules: null }], memory_bytes: null, card_memory_bytes: null };
}

/** Seeded draws from the standard normal distribution. */
export function normalDraws(seed: number): () => number {
  let state = seed;
  const uniform = (): number => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}

const SERVER = { engine: "other", version: null, model: "m", context_tokens: null, random_weights: false } as const;

interface Simulated extends ReturnType<typeof judgeSpeed> {
  readonly verdict: Verdict;
  readonly answer: Answer;
  readonly rounds: number;
  readonly ending: string;
}

/** The real stopping rule and judge, over servers that `start` stands for. A round takes a minute. */
export async function simulate(
  changed: Partial<typeof RULES>,
  start: (arm: ArmName) => PointSample[],
): Promise<Simulated> {
  const rules = { ...RULES, ...changed };
  const turns: Turn[] = [];
  const runRound = async (round: number): Promise<void> => {
    for (const arm of round % 2 === 0 ? ARMS : ARMS.toReversed()) {
      turns.push({ round, arm, engine: "generic", server: SERVER, slots: null, startup_ms: 0, samples: start(arm) });
    }
  };
  const ending = await runRounds(rules, turns, { runRound, nowMs: () => turns.length * 30_000 });
  const speed = judgeSpeed(rules, turns, ending !== "decided");
  return { ...speed, verdict: overallVerdict(speed.gates), rounds: turns.length / 2, ending };
}
