import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import ts from "typescript";
import { expect, it } from "vitest";
import { listWorkspaces } from "../workspaces.js";

const sources = new Map(
  listWorkspaces().flatMap(({ dir }) =>
    readdirSync(join(dir, "src"), { recursive: true })
      .filter((file) => file.endsWith(".ts") && !file.endsWith(".test.ts") && !file.split("/").includes("testing"))
      .map((file) => [join(dir, "src", file), readFileSync(join(dir, "src", file), "utf8")]),
  ),
);
const shown = (file) => relative(process.cwd(), file);

/** One circle for each import that leads back to a file that is still being followed. */
function circlesOf(importsOf, files) {
  const [circles, done] = [[], new Set()];
  const follow = (file, trail) => {
    if (trail.includes(file)) circles.push([...trail.slice(trail.indexOf(file)), file]);
    else if (!done.has(file)) {
      for (const next of importsOf(file)) follow(next, [...trail, file]);
      done.add(file);
    }
  };
  for (const file of files) follow(file, []);
  return circles;
}

it("finds a circle", () => {
  const graph = { a: ["b", "d"], b: ["c", "d"], c: ["a"], d: [] };
  expect(circlesOf((file) => graph[file], ["a"])).toEqual([["a", "b", "c", "a"]]);
});

it("has no files that import each other, even for types", () => {
  const importsOf = (file) =>
    ts
      .preProcessFile(sources.get(file) ?? "")
      .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
      .map(({ fileName }) => resolve(dirname(file), fileName.replace(/\.js$/, ".ts")));
  expect(circlesOf(importsOf, sources.keys()).map((circle) => circle.map(shown).join(" > "))).toEqual([]);
});

it("makes every folder with `makeFolder`, since a recursive mkdir never returns under /proc", () => {
  const recursive = [...sources].filter(([, text]) => /\bmkdir(?:Sync)?\(.*recursive/.test(text));
  expect(recursive.map(([file]) => shown(file))).toEqual([]);
});
