import { argument } from "@lanegate/core";
import { z } from "zod";

export const harnessArgument = argument.having("stages", "idleCheck", "version");

const KEYS = {
  dir: argument.path,
  ledgerDir: argument.path,
  backend: argument.text,
  devices: z.array(z.union([z.string(), z.number()])),
  smoke: z.boolean(),
  verify: z.boolean(),
  expect: argument.text,
  stages: z.array(z.unknown()),
};

/** The keys of every step, so that one object can be given to them all. */
export const optionsArgument = argument.options(KEYS);
/** For what only reads, and is often handed the options of its caller. */
export const widerOptionsArgument = argument.looseOptions(KEYS);
