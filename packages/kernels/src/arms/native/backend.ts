import { sha256 } from "@lanegate/host";
import type { NativeBackend } from "@lanegate/native";
import { type GatherOperation, type KernelArm, sha256Schema } from "@lanegate/schema";
import { z } from "zod";
import { KernelError } from "../../errors.js";
import { product } from "../../workload/product.js";
import type { Backend, Card, LaneContext, PreparedArm } from "../backend.js";
import { builtinRecipe } from "./builtin.js";
import { nativeCards } from "./cards.js";
import { backendOfFile, fileRecipe } from "./file.js";
import { nativeCardSchema } from "./messages.js";
import { query } from "./query.js";
import type { Part, Recipe } from "./recipe.js";

const builtSchema = z.object({ binary_base64: z.string(), flags: z.array(z.string()), log: z.string() });

/** Built-in kernels and users' files, run by the Node worker on the addon's devices. */
export function nativeBackend(backend: NativeBackend): Backend {
  const recipeOf = async (
    arm: KernelArm,
    card: Card,
    gather: GatherOperation | null,
    baseDir: string,
  ): Promise<Recipe> => {
    if (gather === null)
      throw new KernelError("input", "invalid_workload", `the ${backend} backend runs only the gather`);
    const owner = backendOfFile(arm.kernel);
    if (owner === undefined) return builtinRecipe(arm, nativeCardSchema.parse(card.open), gather);
    if (owner === backend) return fileRecipe(arm, backend, gather, baseDir);
    throw new KernelError("input", "invalid_arm", `${arm.kernel} is for the ${owner} backend, not ${backend}`);
  };
  return {
    claims: (arm) => backendOfFile(arm.kernel) === backend,
    cards: (ids, context) => nativeCards(backend, ids, context),
    async identify(arm, card, { gather }, context) {
      return identityOf(await recipeOf(arm, card, gather, context.baseDir), card);
    },
    async prepare(arm, card, { gather }, context) {
      const recipe = await recipeOf(arm, card, gather, context.baseDir);
      const identity = identityOf(recipe, card);
      const built = await Promise.all(recipe.parts.map(({ code }) => build(code, card, context)));
      const launches = recipe.parts.map(({ op, entry, geometry }, at) => {
        return { op, entry, geometry, code_bytes: built[at]?.binary.length ?? null };
      });
      const code = Buffer.concat(built.flatMap((each) => each?.binary ?? []));
      const hashes: PreparedArm["hashes"] =
        code.length > 0 ? { binary: sha256(code) } : { addon: sha256Schema.parse(identity.addon_sha256) };
      return {
        name: recipe.name,
        routeMaps: recipe.routeMaps,
        fingerprint: recipe.fingerprint,
        warnings: recipe.warnings,
        identity,
        hashes,
        load: { gather, launches, compiler_flags: built.flatMap((each) => each?.flags ?? []) },
        code: code.length > 0 ? code : undefined,
        launches: launches.map(({ geometry }) => ({ groups: product(geometry.grid), items: product(geometry.block) })),
        log: built.map((each) => each?.log ?? "").join(""),
      };
    },
  };
}

function identityOf({ identity, parts }: Recipe, card: Card): Recipe["identity"] {
  const { addon_sha256, compiler } = nativeCardSchema.parse(card.open);
  const compiles = parts.some(({ code }) => code !== null && !(code instanceof Uint8Array));
  return { ...identity, addon_sha256, ...(compiles ? { compiler } : {}) };
}

async function build(
  code: Part["code"],
  card: Card,
  context: LaneContext,
): Promise<{ binary: Uint8Array; flags?: string[]; log?: string } | null> {
  if (code === null) return null;
  if (code instanceof Uint8Array) return { binary: code };
  const question = { about: "build", card: nativeCardSchema.parse(card.open), source: code } as const;
  const { binary_base64, flags, log } = await query(question, builtSchema, card.env, context);
  return { binary: Buffer.from(binary_base64, "base64"), flags, log };
}
