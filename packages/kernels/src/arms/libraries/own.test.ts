import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { isOwnLibrary } from "./own.js";

it.each([
  [`cache/lanegate/solutions/${"0a1b".repeat(6)}/venv/solution`, false],
  ["lanegate/solutions/build", true],
])("tells what Lanegate built for a solution from the user's own: %s", (folder, isOwn) => {
  const dir = join(scratchDir(), folder);
  mkdirSync(dir, { recursive: true });
  expect(isOwnLibrary(join(dir, "solution.so"), {})).toBe(isOwn);
});
