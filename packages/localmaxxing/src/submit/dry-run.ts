import { formatPath, type Path } from "@lanegate/core";
import { z } from "zod";
import { LocalMaxxingError } from "../errors.js";
import { isRecord, type Payload } from "../payload/schema.js";
import { ask, type Service } from "../service/http.js";
import { describeError } from "../service/reply.js";
import { isClose } from "./own-runs.js";

export interface DryRun {
  /** The paths of what the service would not keep, and of what it would keep with another value. */
  readonly dropped: string[];
  readonly changed: string[];
  /** False if the service did not send back what it parsed, so that the two lists say nothing. */
  readonly compared: boolean;
  /** `null` if the service does not say. */
  readonly verified: boolean | null;
  readonly verificationIssues: string[];
}

const replySchema = z.object({
  valid: z.literal(true),
  parsed: z.record(z.string(), z.unknown()).nullish().catch(null),
  verification: z
    .object({ verified: z.boolean(), issues: z.array(z.string()).catch([]) })
    .nullish()
    .catch(null),
  modelFile: z.object({ status: z.string(), reason: z.string().nullish() }).nullish().catch(null),
});

/** Has the service validate the run without storing it. */
export async function dryRun(service: Service, payload: Payload): Promise<DryRun> {
  service.onProgress?.({ task: "Asking for a dry run" });
  const json = await ask(service, "/api/speed-tests/dry-run", payload);
  const reply = replySchema.safeParse(json).data;
  if (reply === undefined) {
    throw new LocalMaxxingError(
      "rejected",
      `the dry run did not find the run valid: ${describeError(json) || "it gave no reason"}`,
    );
  }
  if (reply.modelFile?.status === "mismatch") {
    const why = reply.modelFile.reason ?? "the model file in the command is not in that repository";
    throw new LocalMaxxingError("rejected", `the service would hide this run as suspicious: ${why}`);
  }
  const differences = reply.parsed ? compare(payload, reply.parsed, []) : [];
  const pathsOf = (kind: string): string[] =>
    differences.filter((found) => found.kind === kind).map(({ path }) => formatPath(path));
  return {
    dropped: pathsOf("dropped"),
    changed: pathsOf("changed"),
    compared: Boolean(reply.parsed),
    verified: reply.verification?.verified ?? null,
    verificationIssues: reply.verification?.issues ?? [],
  };
}

function compare(sent: unknown, kept: unknown, path: Path): { kind: "dropped" | "changed"; path: Path }[] {
  if (sent === undefined || sent === kept) return [];
  if (kept === undefined || kept === null) return [{ kind: "dropped", path }];
  if (Array.isArray(sent) && Array.isArray(kept))
    return sent.flatMap((item, at) => compare(item, kept[at], [...path, at]));
  if (isRecord(sent) && isRecord(kept))
    return Object.entries(sent).flatMap(([key, item]) => compare(item, kept[key], [...path, key]));
  return typeof sent === "number" && typeof kept === "number" && isClose(sent, kept) ? [] : [{ kind: "changed", path }];
}
