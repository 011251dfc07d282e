/** A lane between `prepare` and `run`: its code on disk, and whatever could drift meanwhile. */

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { argument, canonicalJson, checkArguments, type JsonValue } from "@lanegate/core";
import { expandHome, sha256, writeFileDurably } from "@lanegate/host";
import type { ArmBuild, ArmRole, Identities, KernelPlan } from "@lanegate/schema";
import { laneArgument, laneOptionsArgument, planArgument } from "../arguments.js";
import type { Card, PreparedArm } from "../arms/backend.js";
import { identifyLibraries } from "../arms/libraries/pin.js";
import { BACKENDS } from "../arms/registry.js";
import { KernelError } from "../errors.js";
import { operationOf, signatureOf } from "../operation/registry.js";
import { ROLES } from "../roles.js";
import { findCards } from "./cards.js";
import { type Lane, type LaneOptions, MADE, type Placement } from "./lane.js";

export async function saveLaneCode(lane: Lane, builtDir: string): Promise<void> {
  checkArguments("saveLaneCode", { lane: [laneArgument, lane], builtDir: [argument.path, builtDir] });
  for (const { build, code } of lane.cards.flatMap((card) => ROLES.map((role) => card[role]))) {
    if (build.code_sha256 !== null) await writeFileDurably(codePath(builtDir, build.code_sha256), code);
  }
  for (const [codeSha256, code] of lane.code) await writeFileDurably(codePath(builtDir, codeSha256), code);
}

/** The lane of a stored plan, with the code that was saved. Nothing is compiled again. */
export async function reopenLane(
  plan: KernelPlan,
  options: LaneOptions & { readonly builtDir: string },
): Promise<Lane> {
  checkArguments("reopenLane", { plan: [planArgument, plan], options: [laneOptionsArgument, options] });
  const found = await findCards(options, idsOf(plan));
  const cards = await Promise.all(
    plan.cards.map(async (planned, at) => {
      const place = async (role: ArmRole): Promise<Placement> => {
        const [build, card] = [planned[role], found[at]?.[role] as Card];
        return {
          card,
          build,
          code: await readCode(options.builtDir, build.code_sha256),
          env: options.section[role].env ?? {},
        };
      };
      return { id: planned.id, control: await place("control"), candidate: await place("candidate") };
    }),
  );
  const kept = plan.problem?.reference.code_sha256;
  return {
    [MADE]: true,
    frozen: true,
    plan,
    options,
    cards,
    code: new Map(kept ? [[kept, await readCode(options.builtDir, kept)]] : []),
    workloads: await operationOf(options.section).reopen(plan, options),
  };
}

/** Looks afresh at the sources, compilers, cards and inputs. It loads neither arm. */
export async function identifyLane(plan: KernelPlan, options: LaneOptions): Promise<Identities> {
  checkArguments("identifyLane", { plan: [planArgument, plan], options: [laneOptionsArgument, options] });
  const facts: Record<string, JsonValue> = { inputs: await operationOf(options.section).identify(options) };
  for (const [at, cards] of (await findCards(options, idsOf(plan))).entries()) {
    const suffix = plan.cards.length > 1 ? ` on card ${cards.candidate.id}` : "";
    for (const role of ROLES) {
      const backend = BACKENDS[plan[role].backend];
      const args = [options.section[role], cards[role], signatureOf(plan), options] as const;
      const arm = await backend.identify(...args);
      const { name, uuid, pci, driver } = cards[role].device;
      const { source_sha256: source, ...rest }: PreparedArm["identity"] = arm;
      const file = source === undefined ? {} : { [`source ${options.section[role].kernel}`]: source };
      const libraries = await identifyLibraries(plan.cards[at]?.[role] as ArmBuild, options.baseDir);
      facts[role + suffix] = { ...file, ...rest, ...libraries, device: { name, uuid, pci, driver } };
    }
  }
  return Object.fromEntries(flatten(facts, ""));
}

function flatten(value: JsonValue, path: string): [string, Identities[string]][] {
  if (Array.isArray(value)) return [[path, canonicalJson(value)]];
  if (value === null || typeof value !== "object") return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) => flatten(inner, `${path} ${key}`.trimStart()));
}

function idsOf({ cards }: KernelPlan): string[] {
  return cards.map(({ id }) => id);
}

function codePath(builtDir: string, codeSha256: string): string {
  return join(expandHome(builtDir), "kernel", `${codeSha256}.bin`);
}

async function readCode(builtDir: string, codeSha256: string | null): Promise<Uint8Array> {
  if (codeSha256 === null) return new Uint8Array(0);
  const code = await readFile(codePath(builtDir, codeSha256));
  if (sha256(code) === codeSha256) return code;
  throw new KernelError("refused", "identity_changed", `${codePath(builtDir, codeSha256)} is not what was built`);
}
