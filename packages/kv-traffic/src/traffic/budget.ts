import { counted, grouped } from "@lanegate/core";
import type { KvSettings } from "@lanegate/schema";
import { KvError } from "../errors.js";

/** The most that a run may ask of a server. Every generating request goes through it. */
export interface Budget {
  readonly maxRequests: number;
  readonly maxTokens: number;
  allows(requests: number, tokens: number): boolean;
  /** Throws unless that much is left. */
  require(requests: number, tokens: number): void;
  /** Spends one request at its worst case. The function returned corrects that to what the server counted. */
  reserve(tokens: number): (actualTokens: number) => void;
}

const USUAL = { requests: 300, tokens: 5_000_000 };

export function createBudget(settings: KvSettings): Budget {
  const { max_requests: maxRequests = USUAL.requests, max_total_tokens: maxTokens = USUAL.tokens } = settings;
  const spent = { requests: 0, tokens: 0 };
  const allows: Budget["allows"] = (requests, tokens) =>
    spent.requests + requests <= maxRequests && spent.tokens + tokens <= maxTokens;
  const require: Budget["require"] = (requests, tokens) => {
    if (allows(requests, tokens)) return;
    const needed = `${counted(spent.requests + requests, "request")} and ${grouped(spent.tokens + tokens)} tokens`;
    const limits = `--max-requests ${maxRequests} and --max-total-tokens ${maxTokens}`;
    throw new KvError("over_budget", `the traffic needs ${needed}, which is over the budget of ${limits}`);
  };
  const reserve: Budget["reserve"] = (tokens) => {
    require(1, tokens);
    spent.requests++;
    spent.tokens += tokens;
    return (actualTokens) => {
      spent.tokens += actualTokens - tokens;
    };
  };
  return { maxRequests, maxTokens, allows, require, reserve };
}
