import { argument } from "@lanegate/core";
import { z } from "zod";

const arm = z.looseObject(
  { kernel: z.string() },
  "expected an arm such as { kernel: NAME }, as `kernelSectionSchema` gives",
);

export const sectionArgument = z.looseObject({ control: arm, candidate: arm });
export const optionsArgument = argument.looseOptions({
  baseDir: argument.path,
  cacheDir: argument.path,
  devices: z.array(z.union([z.string(), z.number()])),
});

/** A plan, or what was observed under one. */
export const planArgument = argument.having("cards");
export const laneArgument = argument.having("plan", "options");
export const laneOptionsArgument = z.looseObject({ section: sectionArgument });
