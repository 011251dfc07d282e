import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createProgram } from "../../apps/runner/src/program.js";
import { exportsOf, flagsOf } from "../release/surface.js";
import { listWorkspaces, REPO_ROOT } from "../workspaces.js";

const RELEASED = join(REPO_ROOT, "fixtures/surfaces");

// CI holds the `api/` reports to the source.
it.each(readdirSync(RELEASED))("keeps every export, command and flag of %s", (file) => {
  const libraries = listWorkspaces().filter(({ exports }) => "." in exports);
  const now = { ...exportsOf(libraries.map(({ dir }) => dir)), ...flagsOf(createProgram()) };
  const lost = Object.entries(JSON.parse(readFileSync(join(RELEASED, file), "utf8"))).flatMap(([place, names]) =>
    place in now ? names.filter((name) => !now[place].includes(name)).map((name) => `${place}: ${name}`) : [place],
  );
  expect(lost).toEqual([]);
});
