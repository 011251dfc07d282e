import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import ts from "typescript";
import { describe, expect, it } from "vitest";
import { listWorkspaces } from "../workspaces.js";

const DOMAIN = ["preflight", "xpu-smi", "fixtures", "kernels", "endpoint", "kv-traffic", "localmaxxing"];

// docs/architecture.md draws this.
const BASE = ["core", "host", "schema", "search"];
const MAY_IMPORT = {
  core: [],
  host: ["core"],
  schema: ["core", "host"],
  search: ["core", "host"],
  slurm: ["core", "host"],
  "xpu-smi": [],
  native: BASE,
  fixtures: BASE,
  endpoint: BASE,
  localmaxxing: BASE,
  campaign: BASE,
  "demo-model": BASE,
  preflight: [...BASE, "xpu-smi"],
  kernels: [...BASE, "fixtures", "native"],
  "kv-traffic": [...BASE, "endpoint"],
  stages: [...BASE, "campaign", "native", "demo-model", ...DOMAIN],
  report: [...BASE, "campaign", ...DOMAIN],
  runner: [...BASE, "slurm", "campaign", "stages", "report", "demo-model", ...DOMAIN],
};

function importsOf({ dir }) {
  return readdirSync(join(dir, "src"), { recursive: true })
    .filter((file) => file.endsWith(".ts") && !file.endsWith(".test.ts") && !file.split("/").includes("testing"))
    .map((file) => join(dir, "src", file))
    .flatMap((file) =>
      ts
        .preProcessFile(readFileSync(file, "utf8"))
        .importedFiles.map(({ fileName }) => ({ file, specifier: fileName })),
    );
}

const packageOf = (specifier) => specifier.match(/^(@[^/]+\/)?[^/]+/)[0];

describe.each(listWorkspaces())("$name", (workspace) => {
  const imports = importsOf(workspace);
  const packages = imports
    .filter(({ specifier }) => !specifier.startsWith(".") && !isBuiltin(specifier))
    .map(({ specifier }) => packageOf(specifier));
  const declared = Object.keys(workspace.dependencies);

  it("imports only downwards", () => {
    const allowed = MAY_IMPORT[workspace.id].map((id) => `@lanegate/${id}`);
    const ours = [...packages, ...declared].filter((name) => name.startsWith("@lanegate/"));
    expect(ours.filter((name) => !allowed.includes(name))).toEqual([]);
  });

  it("declares what it imports", () => {
    expect([...new Set(packages)].filter((name) => !declared.includes(name))).toEqual([]);
  });

  it("reaches no file outside itself", () => {
    const outside = imports.filter(
      ({ file, specifier }) =>
        specifier.startsWith(".") && relative(workspace.dir, resolve(dirname(file), specifier)).startsWith(".."),
    );
    expect(outside).toEqual([]);
  });
});
