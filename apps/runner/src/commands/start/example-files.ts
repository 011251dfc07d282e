import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { makeFolder } from "@lanegate/host";
import { campaignJsonSchema } from "@lanegate/schema";
import { campaignSections, writeDemoModel } from "@lanegate/stages";
import type { Example } from "./catalogue.js";

export const CAMPAIGN_FILE = "campaign.yaml";
const SCHEMA_FILE = "campaign.schema.json";

function folderOf({ folder }: Example): string {
  // Every bundled chunk lies directly in dist/.
  return fileURLToPath(new URL(`../examples/${folder}`, import.meta.url));
}

async function bundledFiles(example: Example): Promise<string[]> {
  const entries = await readdir(folderOf(example), { withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map(({ name }) => name);
}

/** The names of all that `writeExample` writes. */
export async function filesOf(example: Example): Promise<string[]> {
  return [...(await bundledFiles(example)), SCHEMA_FILE, ...Object.keys(example.models ?? {})];
}

/** Writes the example into `dir`, with the JSON Schema that its first line points editors to. */
export async function writeExample(
  example: Example,
  dir: string,
  edit = (campaign: string): string => campaign,
): Promise<void> {
  makeFolder(dir);
  for (const name of await bundledFiles(example)) {
    const text = await readFile(join(folderOf(example), name), "utf8");
    const header = `# yaml-language-server: $schema=./${SCHEMA_FILE}\n`;
    await writeFile(join(dir, name), name === CAMPAIGN_FILE ? header + edit(text) : text);
  }
  await writeFile(join(dir, SCHEMA_FILE), `${JSON.stringify(campaignJsonSchema(campaignSections()), null, 2)}\n`);
  for (const [name, options] of Object.entries(example.models ?? {})) await writeDemoModel(join(dir, name), options);
}
