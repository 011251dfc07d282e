// Starts the LocalMaxxing stand-in: npx tsx tools/localmaxxing/serve.ts [--port N] [--fault NAME]... [--leaderboard FILE] [--prompts FILE]
// Each --fault spoils one post. The files are saved replies of /api/leaderboard and /api/agent-context.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { z } from "zod";
import { FAULTS, STAND_IN_KEY, startStandIn } from "./stand-in.js";

const text = { type: "string" } as const;
const { values } = parseArgs({
  options: { port: text, leaderboard: text, prompts: text, fault: { ...text, multiple: true } },
});
const read = (path: string): unknown => JSON.parse(readFileSync(path, "utf8"));

const rowsSchema = z.object({
  rows: z.array(z.looseObject({ id: z.string(), tokSOut: z.number(), model: z.looseObject({ hfId: z.string() }) })),
});
const promptsSchema = z.object({
  canonicalPrompts: z.array(
    z.object({ id: z.string(), text: z.string(), sha256: z.string(), minOutputTokens: z.number() }),
  ),
});

const { url } = await startStandIn(
  {
    faults: z.array(z.enum(FAULTS)).parse(values.fault ?? []),
    ...(values.leaderboard && { leaderboard: rowsSchema.parse(read(values.leaderboard)).rows }),
    ...(values.prompts && { prompts: promptsSchema.parse(read(values.prompts)).canonicalPrompts }),
  },
  Number(values.port ?? 0),
);
console.log(`LMX_API_KEY=${STAND_IN_KEY} lanegate record submit FILE --api-url ${url}`);
console.log(`Stored runs: ${url}/api/speed-tests`);
