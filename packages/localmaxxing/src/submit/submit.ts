import { setTimeout as sleep } from "node:timers/promises";
import type { Gate } from "@lanegate/core";
import { argument, checkArguments } from "@lanegate/core";
import { expandHome } from "@lanegate/host";
import { z } from "zod";
import { LocalMaxxingError } from "../errors.js";
import type { Payload } from "../payload/schema.js";
import { MOST_TRIES, type ServiceOptions, serviceOptionsArgument, serviceUrl, waitForLimit } from "../service/http.js";
import { findApiKey } from "../service/key.js";
import { storedRunSchema } from "../service/runs.js";
import { type DryRun, dryRun } from "./dry-run.js";
import { admit } from "./guard.js";
import { lookForAttempt, readHistory, type Submission } from "./history.js";
import { openJournal } from "./journal.js";
import { intentFor, post } from "./post.js";
import { type Ending, resultOf, type SubmitResult } from "./result.js";
import { standingGate } from "./standing.js";

/** What the user is asked to agree to. */
export interface Preview {
  readonly apiUrl: string;
  /** All of it becomes public, less what the dry run dropped. */
  readonly payload: Payload;
  readonly dryRun: DryRun;
  readonly standing: Gate;
  readonly warnings: string[];
}

export interface SubmitOptions extends ServiceOptions {
  readonly apiUrl: string;
  /** By default, found where the official client keeps it. */
  readonly apiKey?: string | undefined;
  /** Nothing is posted unless this returns true. */
  readonly confirm: (preview: Preview) => boolean | Promise<boolean>;
  /** Post a campaign's result even if it does not beat the standing record. */
  readonly allowLower?: boolean | undefined;
  /** How long an unanswered post must have stayed out of the user's runs before another is allowed. */
  readonly settleMs?: number | undefined;
  /** Holds the journal. Lanegate's XDG state folder by default. */
  readonly stateDir?: string | undefined;
}

const submitOptionsArgument = z
  .object({
    apiUrl: argument.text,
    confirm: argument.callback,
    apiKey: argument.text.nullish(),
    allowLower: z.boolean().optional(),
    settleMs: z.number().nonnegative().optional(),
    stateDir: argument.path.optional(),
  })
  .and(serviceOptionsArgument);

// A shorter one could occur in a run by chance.
const SHORTEST_KEY = 8;

/** Submits a run at most once, however often and from however many processes it is called. */
export async function submitRecord(value: unknown, options: SubmitOptions): Promise<SubmitResult> {
  checkArguments("submitRecord", { options: [submitOptionsArgument, options] });
  const { signal, onProgress, timeoutMs, settleMs } = options;
  const url = serviceUrl(options.apiUrl);
  const payload = admit(value, url);
  const key = options.apiKey ?? (await findApiKey());
  if (key.length >= SHORTEST_KEY && JSON.stringify(payload).includes(key))
    throw new LocalMaxxingError("bad_payload", "the run holds your key, which would become public");
  const service = { url, key, signal, onProgress, timeoutMs };
  const journal = openJournal(url, payload, options.stateDir && expandHome(options.stateDir));

  const findings: Findings = { dryRun: null, standing: null };
  const ending = await submitOnce({ service, payload, journal, settleMs }, options, findings);
  // A run that was stored before is itself the record that it would seem not to beat.
  const gates = findings.standing === null || ending.state === "already_submitted" ? [] : [findings.standing];
  return { ...resultOf(ending, url, gates), dryRun: findings.dryRun, journal: journal.dir };
}

/** What was learnt on the way, for the result. */
interface Findings {
  dryRun: DryRun | null;
  standing: Gate | null;
}

async function submitOnce(submission: Submission, options: SubmitOptions, findings: Findings): Promise<Ending> {
  const { service, payload } = submission;
  let confirmed = false;
  for (let tries = 0; ; ) {
    // Both are read again after a confirmation or a rate limit, since either can take minutes.
    const standing = await standingGate(service, payload, options.allowLower ?? false);
    findings.standing = standing;
    const history = await readHistory(submission);
    if (history.state === "stored") return { state: "already_submitted", run: history.run };
    if (history.state === "unsure") return history;

    findings.dryRun ??= await dryRun(service, payload);
    if (standing.mandatory && standing.verdict !== "pass") {
      return { state: "not_submitted", reason: `${standing.reason}; --allow-lower submits it anyway` };
    }
    if (confirmed) {
      const ending = await attempt(submission, history.next, ++tries);
      if (ending !== null) return ending;
      continue;
    }
    const warnings =
      history.doubt === null ? [] : [`a copy sent by another client would go unnoticed, since ${history.doubt}`];
    const preview = { apiUrl: service.url, payload, dryRun: findings.dryRun, standing, warnings };
    // From JavaScript the answer may be a typed "n".
    confirmed = (await options.confirm(preview)) === true;
    if (!confirmed)
      return {
        state: "not_submitted",
        reason: "the dry run passed, but the post was not confirmed (--yes confirms it)",
      };
  }
}

const LOOKS_AFTER_MS = [0, 500, 1500];

/** Journals the intent, then posts. `null` means that nothing was stored, and that the history must be read again. */
async function attempt(submission: Submission, number: number, tries: number): Promise<Ending | null> {
  const { service, payload, journal } = submission;
  service.signal?.throwIfAborted();
  if (!(await journal.claim(number, intentFor(service, payload)))) return null;
  service.onProgress?.({ task: "Posting" });
  const outcome = await post(service, payload);
  await journal.conclude(number, outcome);

  if (outcome.state === "stored") return { state: "submitted", run: storedRunSchema.parse(outcome.run) };
  if (outcome.state === "refused") {
    if (outcome.retry_at === null) return { state: "not_submitted", reason: outcome.reason };
    await waitForLimit(service, Date.parse(outcome.retry_at), tries < MOST_TRIES);
    return null;
  }
  let doubt: string | null = null;
  for (const delayMs of LOOKS_AFTER_MS) {
    await sleep(delayMs, undefined, { signal: service.signal });
    const look = await lookForAttempt(submission, number).catch((error) => {
      if (!(error instanceof LocalMaxxingError)) throw error;
      return { run: null, doubt: error.message };
    });
    if (look.run !== null) return { state: "submitted", run: look.run };
    doubt = look.doubt;
    if (doubt !== null) break;
  }
  const reason = `${outcome.reason}, and ${doubt ?? "the run is not among yours so far"}. It is safe to submit again: that looks there first`;
  return { state: "unsure", reason };
}
