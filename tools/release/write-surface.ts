// Writes fixtures/surfaces/VERSION.json: the exports and flags that every later release must keep.
// Run it once for a release, after `npm run api`.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createProgram } from "../../apps/runner/src/program.js";
import manifest from "../../packages/stages/package.json" with { type: "json" };
import { listWorkspaces, REPO_ROOT } from "../workspaces.js";
import { exportsOf, flagsOf } from "./surface.js";

const libraries = listWorkspaces().filter(({ exports }) => "." in exports);
const surface = { ...exportsOf(libraries.map(({ dir }) => dir)), ...flagsOf(createProgram()) };
const lines = Object.entries(surface).map(([name, names]) => `  ${JSON.stringify(name)}: ${JSON.stringify(names)}`);
const folder = join(REPO_ROOT, "fixtures/surfaces");
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, `${manifest.version}.json`), `{\n${lines.join(",\n")}\n}\n`, { flag: "wx" });
