import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { EndpointError } from "../errors.js";
import type { RunningServer } from "./start.js";

export const serverFailureSchema = z.strictObject({
  cause: z.enum(["out_of_memory", "died", "stalled", "did_not_start", "bad_answer"]),
  /** Follows the server's name: `ran out of memory: ...`. */
  message: z.string(),
});
export type ServerFailure = z.infer<typeof serverFailureSchema>;

const OUT_OF_MEMORY =
  /out ?of ?(?:device |host )?memory|OUT_OF_\w*MEMORY|(?:failed|unable) to allocate|cannot allocate memory|bad_alloc|not enough memory|no available memory|requires more system memory|larger than the available KV cache/i;
// A connection closes a moment before its process is reported gone.
const EXIT_WAIT = { polls: 20, pollMs: 50 };

/** Whether an error is the server's doing. A wrong key or a taken port says nothing about the server. */
export function isServerFault(error: unknown): error is EndpointError {
  if (!(error instanceof EndpointError) || error.kind === "input" || error.code === "port_taken") return false;
  return error.reply?.status !== 401 && error.reply?.status !== 403;
}

/** Says what became of a server that failed to start, or failed a request while `running`. */
export async function nameFailure(error: EndpointError, running?: RunningServer): Promise<ServerFailure> {
  const isCutOff = error.code === "unreachable" || error.code === "stream_cut_short";
  for (let poll = 0; isCutOff && running?.pid && running.exit() === null && poll < EXIT_WAIT.polls; poll++) {
    await sleep(EXIT_WAIT.pollMs);
  }
  const exit = running?.exit() ?? null;
  const tail = running?.logTail?.() ?? "";
  const complaint = `${error.message}\n${tail}`.split("\n").find((line) => OUT_OF_MEMORY.test(line));
  if (complaint !== undefined) return { cause: "out_of_memory", message: `ran out of memory: ${complaint.trim()}` };
  if (running === undefined) return { cause: "did_not_start", message: `did not start: ${error.message}` };
  if (error.code === "timed_out") return { cause: "stalled", message: `stalled: ${error.message}` };
  if (exit === null || (exit.code === 0 && !isCutOff)) {
    return isCutOff
      ? { cause: "died", message: `stopped answering: ${error.message}` }
      : { cause: "bad_answer", message: `could not be measured: ${error.message}` };
  }
  const killed = exit.signal === "SIGKILL" || exit.code === 137;
  const how = `${exit.signal ?? `exit code ${exit.code}`}${killed ? ", as when the system runs out of memory" : ""}`;
  return { cause: "died", message: `died (${how})${tail ? `. Its log ends:\n${tail}` : ""}` };
}
