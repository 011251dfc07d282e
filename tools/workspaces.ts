import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";

export const REPO_ROOT = fileURLToPath(new URL("../", import.meta.url));
/** The built `lanegate` command. */
export const CLI = join(REPO_ROOT, "apps/runner/dist/cli.js");

const manifestSchema = z.object({
  name: z.string(),
  dependencies: z.record(z.string(), z.string()).default({}),
  exports: z.record(z.string(), z.unknown()).default({}),
});

export interface Workspace extends z.infer<typeof manifestSchema> {
  /** The name without its scope. */
  readonly id: string;
  readonly dir: string;
}

export function listWorkspaces(): Workspace[] {
  const inside = (parent: string): string[] =>
    readdirSync(join(REPO_ROOT, parent)).map((name) => join(REPO_ROOT, parent, name));
  return [...inside("packages"), ...inside("apps"), join(REPO_ROOT, "native")]
    .filter((dir) => existsSync(join(dir, "package.json")))
    .map((dir) => {
      const manifest = manifestSchema.parse(JSON.parse(readFileSync(join(dir, "package.json"), "utf8")));
      return { ...manifest, id: manifest.name.replace("@lanegate/", ""), dir };
    });
}
