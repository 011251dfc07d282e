import { existsSync } from "node:fs";
import { argument, checkArguments, checkValue, faultText, messageOf, type WorkOptions } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import { type ServerSpec, storedServerSchema } from "@lanegate/schema";
import { z } from "zod";
import type { RequestOptions } from "../client/client.js";
import { servedModel } from "../client/models.js";
import { EndpointError } from "../errors.js";
import { parseServer } from "../server/command.js";
import { requirePresent } from "../server/identity.js";
import { readyToStart, startServer } from "../server/start.js";
import { noObservations, observeComparison } from "./observe.js";
import { planRounds } from "./plan.js";
import type { CompareHooks } from "./round.js";
import { type CompareSettings, compareSettingsSchema } from "./settings.js";
import { type Comparison, comparisonFile, comparisonPath, judgeFile, writeComparison } from "./store.js";
import type { ArmName, ComparePlan } from "./stored.js";

const LISTING_TIMEOUT_MS = 60_000;

export interface CompareOptions extends WorkOptions, Pick<CompareHooks, "onLook"> {
  /** Each is a URL, a command on one line, or a server's declaration. */
  readonly control: string | ServerSpec;
  readonly candidate: string | ServerSpec;
  /** The keys of a campaign's `compare`. */
  readonly settings?: CompareSettings;
  /** Gets `compare.json`, rewritten after every turn, and the servers' logs. */
  readonly outDir: string;
  /** Where commands run, and relative paths start. */
  readonly cwd?: string;
}

/** Compares two servers' speed and quality. If `signal` aborts, it returns what was measured until then. */
export async function compareEndpoints(options: CompareOptions): Promise<Comparison> {
  const server = z.union([argument.text, argument.object], { error: "expected a URL, a command or a server" });
  checkArguments("compareEndpoints", {
    options: [
      argument.options({
        control: server,
        candidate: server,
        settings: argument.object,
        outDir: argument.path,
        cwd: argument.path,
        onLook: argument.callback,
      }),
      options,
    ],
    "options.outDir": [argument.path, options?.outDir],
  });
  const { cwd = process.cwd(), signal, onProgress, onLook } = options;
  const settings = checked(compareSettingsSchema, options.settings ?? {}, "the setting");
  const asking = { signal, timeoutMs: Math.min(settings.request_timeout, LISTING_TIMEOUT_MS) };
  const plan: ComparePlan = {
    ...(await planRounds(settings, cwd)),
    control: await armOf("control", options.control, cwd, asking),
    candidate: await armOf("candidate", options.candidate, cwd, asking),
    record: null,
  };
  const dir = resolveUserPath(options.outDir, cwd);
  if (existsSync(comparisonPath(dir))) {
    throw new EndpointError("out_dir_used", `${comparisonPath(dir)} holds an earlier result; give another folder`);
  }
  const [seen, measuredAt] = [noObservations(), new Date().toISOString()];
  const keep = (): Promise<void> => writeComparison(dir, comparisonFile(plan, seen, measuredAt));
  await keep().catch((cause) => {
    throw new EndpointError("out_dir_used", `cannot keep the result in ${dir}: ${messageOf(cause)}`, { cause });
  });
  try {
    await observeComparison(plan, { baseDir: cwd, logDir: dir, signal, onProgress, onLook, keep }, seen);
  } catch (error) {
    if (!signal?.aborted) throw error;
  } finally {
    await keep();
  }
  return judgeFile(comparisonFile(plan, seen, measuredAt));
}

function checked<Value>(schema: z.ZodType<Value>, value: unknown, name: string): Value {
  const result = checkValue(schema, value);
  if (result.faults === undefined) return result.value;
  throw new EndpointError("bad_request", result.faults.map((fault) => `${name} ${faultText(fault)}`).join("\n"));
}

/** Finds what is wrong with a server before any time is spent on the other. Nothing is hashed, since nothing is proved. */
async function armOf(
  arm: ArmName,
  given: string | ServerSpec,
  cwd: string,
  asking: RequestOptions,
): Promise<ComparePlan[ArmName]> {
  try {
    const server = typeof given === "string" ? parseServer(given) : checked(storedServerSchema, given, "its");
    if (server.command === undefined) {
      await servedModel((await startServer(server)).client, server.model, asking);
    } else {
      requirePresent(server, cwd);
      await readyToStart(server);
    }
    return { server, files: {}, libraries: {}, variables: {} };
  } catch (cause) {
    throw cause instanceof EndpointError
      ? new EndpointError(cause.code, `the ${arm}: ${cause.message}`, { cause })
      : cause;
  }
}
