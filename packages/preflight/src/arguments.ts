import { argument } from "@lanegate/core";
import { preflightSectionSchema } from "@lanegate/schema";
import { z } from "zod";

export const planArgument = argument.having("window_ms", "timeout_ms", "allow", "storage");

/** Its values are checked in the plan that they make. */
export const sectionArgument = argument.options({
  ...Object.fromEntries(Object.keys(preflightSectionSchema.shape).map((key) => [key, z.unknown()])),
  observer_path: argument.path,
  allow: argument.words,
  storage: z.looseObject({ path: argument.path.optional() }),
});

export const requestArgument = argument.options({
  cards: z.array(z.union([z.string(), argument.having("id", "kind")])),
  cardsAreGuessed: z.boolean(),
  server: argument.options({ url: argument.text, pids: z.array(z.int()) }),
  windowMs: z.number().nonnegative(),
  settle: z.boolean(),
  stopEarly: z.boolean(),
  storagePath: argument.path,
  cwd: argument.path,
});
