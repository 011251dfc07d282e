import type { JsonValue } from "@lanegate/core";
import type { DecodeRow, ServerFacts } from "@lanegate/schema";
import type { EndpointClient, RequestOptions } from "../client/client.js";
import type { Completion } from "../client/completion.js";

export type EngineName = "llama-server" | "vllm" | "sglang" | "ollama" | "ninfer" | "generic";

type Fields = Readonly<Record<string, JsonValue>>;

/** One model of one server. A server with several needs the model's name on every route. */
export interface ModelAddress {
  readonly client: EndpointClient;
  readonly model: string;
  readonly options: RequestOptions;
}

/** What a server says of itself. What it does not say is `null`. */
export interface EngineFacts {
  readonly version: string | null;
  /** The most that one request can hold. */
  readonly contextTokens: number | null;
  readonly slots: number | null;
  readonly randomWeights: boolean;
  readonly speculates?: boolean;
  /** Where this model's metrics are, if not at /metrics. */
  readonly metricsPath?: string;
}

export interface ChatPrompt {
  readonly messages: readonly {
    readonly role: string;
    readonly content: string | readonly { readonly text: string }[];
  }[];
  readonly chat_template_kwargs?: JsonValue | undefined;
}

/** A chat as the model sees it, in whichever forms the server gives. */
export interface RenderedPrompt {
  readonly count: number | null;
  readonly ids: readonly number[] | null;
  readonly text: string | null;
}

/** Some engines name a token only by its id, and some only by its text. */
export interface Token {
  readonly id: number | null;
  readonly text: string | null;
}

export interface Prediction {
  /** The likeliest next tokens, the likeliest first, before any sampling. */
  readonly top: (Token & { readonly logprob: number })[];
  /** Whether the model would end its answer here. */
  readonly ends: boolean;
}

export interface PredictionRequest {
  readonly prompt: RenderedPrompt;
  /** The answer so far. */
  readonly forced: readonly Token[];
  readonly topTokens: number;
  /** Compute the whole prompt, so that what was cached earlier cannot change the rounding. */
  readonly fresh: boolean;
}

/** All that is particular to one inference engine's requests and routes. */
export interface ServerEngine {
  readonly name: EngineName;
  /** Its `owned_by` in /v1/models. */
  readonly owner: string | null;
  /** What stored results and the leaderboard call it. */
  readonly recordName: ServerFacts["engine"];
  /** How its Prometheus series begin, if Lanegate reads them. */
  readonly metricsPrefix: string | null;
  /** The series that count generated tokens, and those of speculation. */
  readonly counters: Readonly<Partial<Record<"generated" | "drafted" | "accepted", string>>>;
  /** The flag without which it leaves cached tokens out of `usage`. */
  readonly cacheReportFlag: string | null;
  /** Keeps a request from the cache without changing its tokens. */
  coldFields(): Fields;
  /** Whether it reuses a prompt's prefix whatever it is asked or started with. */
  readonly alwaysCaches: boolean;
  /** Makes a stream say how many tokens each chunk holds, and how many were drafted. It changes no token. */
  readonly countFields: Fields;
  /** What an answer says in fields of the engine's own. */
  readAnswer(answer: Completion): Partial<Pick<DecodeRow, "draft" | "token_ids">>;
  /** Streams a chat on another route, where that gives token ids at no cost. `null` if this server lacks the route. */
  chatForIds?(at: ModelAddress, body: Fields): Promise<Completion | null>;
  /** Loads the model, where otherwise the first request would. */
  load?(at: ModelAddress): Promise<void>;
  /** Makes a chat repeatable, switches thinking off, and asks for token ids. */
  readonly chatFields: Fields;
  /** Makes an answer go on to `max_tokens`. */
  readonly fullLengthFields: Fields;
  describe(at: ModelAddress): Promise<EngineFacts>;
  /** Renders and counts a chat without running it; `null` if the server can do neither. */
  tokenize(at: ModelAddress, chat: ChatPrompt): Promise<RenderedPrompt | null>;
  /** Absent if the engine gives no log-probabilities, and `null` if this server does not for this request. */
  predict?(at: ModelAddress, request: PredictionRequest): Promise<Prediction | null>;
}
