// Checks that the packages are fit to publish, and that they work when installed outside the checkout.
// Usage: npm run release:check [-- STEP...]    The git step installs the last commit, not the working tree.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { findProgram } from "@lanegate/host";
import manifest from "../../package.json" with { type: "json" };
import { listWorkspaces, REPO_ROOT, type Workspace } from "../workspaces.js";

const NEED_NO_COMPILER = ["xpu-smi", "schema", "kv-traffic", "localmaxxing"];
const NODE_TYPES = manifest.devDependencies["@types/node"];
const scratch = mkdtempSync(join(tmpdir(), "lanegate-release-"));
const tarballs = join(scratch, "tarballs");
const workspaces = listWorkspaces();

// npm tells its scripts which project they belong to, and a stranger's shell has none of that.
const userEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
  ),
  XDG_STATE_HOME: join(scratch, "state"),
  XDG_CACHE_HOME: join(scratch, "cache"),
};

function run(cwd: string, argv: string[], env: NodeJS.ProcessEnv = userEnv): string {
  const [program = "", ...args] = argv;
  return execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 26 });
}

function tarballOf({ id }: Workspace): string {
  const name = readdirSync(tarballs).find((file) => new RegExp(`^lanegate-${id}-\\d`).test(file));
  return join(tarballs, name ?? `${id} was not packed`);
}

/** The tarballs of a package and of every workspace that it depends on. */
function tarballsFor(id: string): string[] {
  const workspace = workspaces.find((each) => each.id === id) as Workspace;
  const needed = workspaces.filter(({ name }) => name in workspace.dependencies);
  return [...new Set([tarballOf(workspace), ...needed.flatMap((each) => tarballsFor(each.id))])];
}

function installInEmptyProject(name: string, specs: string[], env: NodeJS.ProcessEnv = userEnv): string {
  const dir = join(scratch, name);
  mkdirSync(dir);
  writeFileSync(join(dir, "package.json"), '{ "private": true }');
  run(dir, ["npm", "install", "--no-audit", ...specs], env);
  return dir;
}

/** An environment whose PATH holds Node, npm and a shell, and nothing that could compile. */
function withoutCompiler(): NodeJS.ProcessEnv {
  const bin = join(scratch, "bare-bin");
  mkdirSync(bin);
  for (const program of ["node", "npm", "sh"]) symlinkSync(findProgram(program) ?? program, join(bin, program));
  return { ...userEnv, PATH: bin, CXX: undefined, CC: undefined, XDG_CACHE_HOME: join(dirname(bin), "bare-cache") };
}

function lanegate(dir: string, args: string[], env?: NodeJS.ProcessEnv): string {
  return run(dir, [join(dir, "node_modules/.bin/lanegate"), ...args], env);
}

function demoAndVerify(dir: string): void {
  console.log(`    ${lanegate(dir, ["demo"]).split("\n")[0]}`);
  lanegate(dir, ["verify", "lanegate-demo"]);
}

const STEPS: Record<string, () => void> = {
  lint() {
    for (const workspace of workspaces) {
      run(REPO_ROOT, ["npx", "publint", "--strict", tarballOf(workspace)]);
      const profile = workspace.id === "xpu-smi" ? "node16" : "esm-only";
      if ("." in workspace.exports) run(REPO_ROOT, ["npx", "attw", "--profile", profile, tarballOf(workspace)]);
    }
  },
  api: () => void run(REPO_ROOT, ["npx", "tsx", "tools/release/api-report.ts", "--check"]),
  "no-compiler"() {
    const env = withoutCompiler();
    for (const id of NEED_NO_COMPILER) {
      const dir = installInEmptyProject(`alone-${id}`, tarballsFor(id), env);
      run(dir, ["node", "--input-type=module", "--eval", `import "@lanegate/${id}"`], env);
    }
    const dir = installInEmptyProject("runner-without-addon", tarballsFor("runner"), env);
    const commands = [
      ["doctor"],
      ["init", "--template", "kv"],
      ["validate", "campaign.yaml"],
      ["fixtures", "generate", "--recipe", "hardened", "--hidden", "128", "--out", "corpus"],
      ["verify", join(REPO_ROOT, "fixtures/work-directories/0.1.0")],
      ["report", join(REPO_ROOT, "fixtures/work-directories/0.1.0"), "--out", "."],
    ];
    for (const args of commands) lanegate(dir, args, env);
  },
  // The checkout skips the check of declaration files, which a user's compiler may not.
  types() {
    const libraries = workspaces.filter(({ exports }) => "." in exports);
    const dir = installInEmptyProject("types", [...libraries.map(tarballOf), `@types/node@${NODE_TYPES}`]);
    const entries = libraries.flatMap(({ name, exports }) =>
      Object.keys(exports)
        .filter((path) => !path.endsWith(".json"))
        .map((path) => name + path.slice(1)),
    );
    writeFileSync(
      join(dir, "all.mts"),
      entries.map((entry, at) => `export * as entry${at} from "${entry}";\n`).join(""),
    );
    run(dir, [join(REPO_ROOT, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "all.mts"]);
  },
  kills() {
    const test = "packages/campaign/src/lifecycle/kills.e2e.test.ts";
    run(REPO_ROOT, ["env", "LANEGATE_ALL_KILLS=1", "npx", "vitest", "run", test]);
  },
  tarballs: () => demoAndVerify(installInEmptyProject("from-tarballs", tarballsFor("runner"))),
  git: () =>
    demoAndVerify(
      installInEmptyProject("from-git", [
        `git+${pathToFileURL(REPO_ROOT).href.replace(/\/$/, "")}#${run(REPO_ROOT, ["git", "rev-parse", "HEAD"]).trim()}`,
      ]),
    ),
};

const wanted = process.argv.slice(2);
const unknown = wanted.filter((name) => !(name in STEPS));
try {
  if (unknown.length > 0) throw new Error(`No step ${unknown.join(", ")}; there are ${Object.keys(STEPS).join(", ")}.`);
  mkdirSync(tarballs);
  run(REPO_ROOT, ["npm", "run", "build"]);
  run(REPO_ROOT, ["npm", "pack", "--workspaces", "--pack-destination", tarballs]);
  for (const [name, step] of Object.entries(STEPS)) {
    if (wanted.length > 0 && !wanted.includes(name)) continue;
    console.log(name);
    step();
  }
  console.log("The release check passed.");
} catch (error) {
  console.error(error instanceof Error ? `${"stdout" in error ? error.stdout : ""}${error.message}` : error);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
