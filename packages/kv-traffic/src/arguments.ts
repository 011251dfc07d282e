import { argument, checkArguments } from "@lanegate/core";
import { kvEngineSchema } from "@lanegate/schema";
import { z } from "zod";

const { callback, object, path, text } = argument;
const client = z.object({ url: text, chat: callback });
const runOptions = argument.looseOptions({
  model: text,
  baseDir: path,
  outputLog: path,
  outDir: path,
  beforeTraffic: callback,
  afterStage: callback,
});

/** For the functions that take a server, settings and options. What the settings hold is checked with the plan. */
export function checkCall(name: string, server: unknown, settings: unknown, options: unknown): void {
  checkArguments(name, {
    server: [typeof server === "object" ? client : text, server],
    settings: [object, settings],
    options: [runOptions, options],
  });
}

export const judgeOptions: z.ZodType = argument.looseOptions({
  poolTokens: z.int().positive(),
  minCachedTokens: z.int().positive(),
  engine: kvEngineSchema,
});
