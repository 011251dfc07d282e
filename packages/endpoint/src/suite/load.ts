import { parseWith, type SuitePrompt, suiteFileSchema } from "@lanegate/schema";
import { readDocument } from "@lanegate/schema/host";
import { STANDARD_SUITE } from "./standard.js";

/** The prompts in a YAML or JSON file; with no file, Lanegate's own. */
export async function loadSuite(path?: string): Promise<SuitePrompt[]> {
  return path === undefined ? [...STANDARD_SUITE] : parseWith(suiteFileSchema, await readDocument(path));
}

const LEAST = { prompts: 12, classes: 5 };

export function suiteWarnings(prompts: readonly SuitePrompt[]): string[] {
  const classes = new Set(prompts.map((prompt) => prompt.class)).size;
  if (prompts.length >= LEAST.prompts && classes >= LEAST.classes) return [];
  const wanted = `${LEAST.prompts} prompts in ${LEAST.classes} classes`;
  return [`the suite is small for a record: ${wanted} are usual, and it has ${prompts.length} in ${classes}`];
}
