import { hostname } from "node:os";
import { type JsonValue, messageOf } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import type { SubmitIntent, SubmitOutcome } from "@lanegate/schema";
import { LocalMaxxingError } from "../errors.js";
import type { Payload } from "../payload/schema.js";
import { DEFAULT_TIMEOUT_MS, retryAt, type Service, send } from "../service/http.js";
import { describeReply } from "../service/reply.js";
import { type StoredRun, storedRunSchema } from "../service/runs.js";

/** After a timeout, a reset or a kill the service may still be at work. Its proxy gives it 100 s. */
export const LONG_SETTLE_MS = 120_000;
/** When the service itself has answered, its work is over. */
const SHORT_SETTLE_MS = 5000;

export function accountOf({ key = "" }: Service): string {
  return sha256(key).slice(0, 8);
}

export function intentFor(service: Service, payload: Payload): SubmitIntent {
  return {
    ...stamp(),
    deadline: new Date(Date.now() + (service.timeoutMs ?? DEFAULT_TIMEOUT_MS)).toISOString(),
    pid: process.pid,
    host: hostname(),
    account: accountOf(service),
    api_url: service.url,
    payload: asJson(payload),
  };
}

export function stored(run: StoredRun): SubmitOutcome {
  return { ...stamp(), state: "stored", run: asJson(run) };
}

/** Posts once, and says what is known of the result. It never throws, so that the journal always gets an outcome. */
export async function post(service: Service, payload: Payload): Promise<SubmitOutcome> {
  try {
    const reply = await send(service, "/api/speed-tests", payload);
    const { status } = reply;
    const run = storedRunSchema.safeParse(reply.json).data;
    if (status === 201 && run?.status) return stored(run);
    const reason = `the service answered ${describeReply(reply)}`;
    if (status >= 400 && status < 500 && status !== 408 && status !== 499) {
      return {
        ...stamp(),
        state: "refused",
        reason,
        retry_at: status === 429 ? new Date(retryAt(reply)).toISOString() : null,
      };
    }
    const isFinal = status === 500 || (status < 400 && status !== 202);
    return { ...stamp(), state: "uncertain", reason, settle_ms: isFinal ? SHORT_SETTLE_MS : LONG_SETTLE_MS };
  } catch (error) {
    const reason = messageOf(error);
    return error instanceof LocalMaxxingError && error.code === "unreachable"
      ? { ...stamp(), state: "refused", reason, retry_at: null }
      : { ...stamp(), state: "uncertain", reason, settle_ms: LONG_SETTLE_MS };
  }
}

function stamp(): { schema_version: 1; at: string } {
  return { schema_version: 1, at: new Date().toISOString() };
}

function asJson(value: object): Record<string, JsonValue> {
  return JSON.parse(JSON.stringify(value));
}
