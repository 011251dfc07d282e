import { argument, checkArguments } from "@lanegate/core";
import { findProgram, resolveUserPath, runProgram } from "@lanegate/host";
import type { CounterPlan, CounterProfiler, CountersSection, Identities } from "@lanegate/schema";
import { planArgument } from "../../arguments.js";
import type { LaneContext } from "../../arms/backend.js";
import { KernelError } from "../../errors.js";
import { ncu } from "./ncu.js";
import type { ExternalProfiler } from "./profiler.js";
import { unitrace } from "./unitrace.js";

/** The CPU's events need no program: the worker counts them itself. */
const EXTERNAL: Partial<Record<CounterProfiler, ExternalProfiler>> = { ncu, unitrace };
const ASK_MS = 60_000;

export interface InstalledProfiler extends ExternalProfiler {
  readonly program: string;
  readonly version: string;
  readonly usage: string;
}

export type InstalledProfilers = ReadonlyMap<CounterProfiler | null, InstalledProfiler>;

/** The programs that the plan's cards need. Throws if one is missing, since mandatory gates rest on each. */
export async function findProfilers(
  plan: CounterPlan,
  { profiler_path: declared }: CountersSection,
  { section, baseDir, signal }: LaneContext,
): Promise<InstalledProfilers> {
  const found = new Map<CounterProfiler | null, InstalledProfiler>();
  for (const { profiler: name, card } of plan.cards) {
    const profiler = name === null ? undefined : EXTERNAL[name];
    if (name === null || profiler === undefined || found.has(name)) continue;
    const missing = (why: string): KernelError => {
      const advice = `${profiler.help}. counters.profiler_path says where it is`;
      return new KernelError(
        "unavailable",
        "backend_unavailable",
        `reading counters on card ${card} needs ${name}: ${why}. ${advice}`,
      );
    };
    const places = declared === undefined ? [name, ...profiler.usualPaths] : [resolveUserPath(declared, baseDir)];
    const { launcher = [] } = section;
    // Behind a launcher it may be on another machine.
    const program = places.find((place) => launcher.length > 0 || findProgram(place) !== null);
    if (program === undefined)
      throw missing(declared === undefined ? "it is not on the PATH" : `${places[0]} is no program`);
    const ask = (flag: string) => runProgram([...launcher, program, flag], { timeoutMs: ASK_MS, signal });
    const version = await ask("--version");
    if (version.code !== 0) throw missing(`\`${program} --version\` failed: ${version.stderr.trim()}`);
    const usage = await ask("--help");
    const lastLine = version.stdout.trim().split("\n").at(-1) ?? "";
    found.set(name, { ...profiler, program, version: lastLine, usage: usage.stdout + usage.stderr });
  }
  return found;
}

/** The version of each profiler that the plan needs, for the packet. Throws if one is missing. */
export async function identifyProfilers(
  plan: CounterPlan,
  section: CountersSection,
  context: LaneContext,
): Promise<Identities> {
  checkArguments("identifyProfilers", {
    plan: [planArgument, plan],
    section: [argument.object, section],
    context: [argument.object, context],
  });
  const found = await findProfilers(plan, section, context);
  return Object.fromEntries([...found].map(([name, { version }]) => [name, version]));
}
