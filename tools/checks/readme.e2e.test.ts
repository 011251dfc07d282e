import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "@lanegate/host";
import { expect, it } from "vitest";
import { cliEnv } from "#testing/cli";
import { scratchDir } from "#testing/scratch";
import { listWorkspaces, REPO_ROOT } from "../workspaces.js";

const libraries = listWorkspaces().filter(({ exports }) => "." in exports);

it.each(libraries)("the first snippet in the README of $name runs in an empty folder", async ({ dir, name }) => {
  const snippet = readFileSync(join(dir, "README.md"), "utf8").match(/```js\n([\s\S]*?)```/)?.[1];
  expect(snippet).toContain(`"${name}`);

  const cwd = scratchDir();
  symlinkSync(join(REPO_ROOT, "node_modules"), join(cwd, "node_modules"));
  writeFileSync(join(cwd, "snippet.mjs"), snippet);
  const result = await runProgram([process.execPath, "snippet.mjs"], { cwd, env: cliEnv(), timeoutMs: 170_000 });
  expect(result, result.stderr).toMatchObject({ code: 0, stdout: expect.stringMatching(/\S/) });
});
