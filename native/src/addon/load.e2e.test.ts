import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "@lanegate/host";
import { expect, it } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import manifest from "../../package.json" with { type: "json" };
import { PACKAGE_ROOT } from "../package-root.js";
import { inChild } from "../testing/child.js";
import { addonFileName } from "./build.js";

/** The package as its tarball has it: no addon. */
function unpacked(): { root: string; env: NodeJS.ProcessEnv } {
  const root = scratchDir();
  for (const path of ["package.json", ...manifest.files.filter((file) => !file.startsWith("!"))]) {
    cpSync(join(PACKAGE_ROOT, path), join(root, path), {
      recursive: true,
      filter: (from) => !from.endsWith("dist/addon"),
    });
  }
  symlinkSync(join(REPO_ROOT, "node_modules"), join(root, "node_modules"));
  return { root, env: { XDG_CACHE_HOME: join(root, "cache") } };
}

it("builds without a compiler, and says why the addon is missing when it is used", async () => {
  const { root, env } = unpacked();
  const bare = { ...env, PATH: "/nowhere", CXX: "" };
  const build = await runProgram([process.execPath, join(root, "dist/prebuild.js")], { env: bare, timeoutMs: 60_000 });
  expect(build).toMatchObject({ code: 0, stderr: expect.stringContaining("no C++ compiler") });
  const script = `
    console.log(native.planBuiltin("tuned", { device: { backend: "cpu" }, shape: { tokens: 1, topk: 1, hidden: 1 } }).source);
    try { native.openDevice("cpu") } catch (error) { console.log(error.code, native.addonStatus().reason) }`;
  expect((await inChild(script, bare, root)).stdout).toMatch(/^null\naddon_unavailable .*Install g\+\+/);
});

it("shows a failing compiler's words, and leaves no file", async () => {
  const { root, env } = unpacked();
  const { stdout } = await inChild(
    "console.log(native.addonStatus().reason)",
    { ...env, CXX: "c++ -fno-such-flag" },
    root,
  );
  expect(stdout).toMatch(/failed:\n.*no-such-flag/);
  expect(readdirSync(join(root, "dist/addon"))).toEqual([]);
});

it("builds on first use, in the user's cache when the package's own build will not load", async () => {
  const { root, env } = unpacked();
  mkdirSync(join(root, "dist/addon"));
  writeFileSync(join(root, "dist/addon", addonFileName()), "built for another machine");
  const { stdout } = await inChild(
    'console.log(native.addonStatus().path, native.openDevice("cpu").keepsSubnormals())',
    env,
    root,
  );
  expect(stdout).toBe(`${join(root, "cache/lanegate/addon", addonFileName())} true\n`);
});
