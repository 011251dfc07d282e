import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, it } from "vitest";

export { REPO_ROOT } from "../workspaces.js";

/** A path in the reference material beside the checkout. Tests read it in place. */
export function sharedPath(path: string): string {
  return fileURLToPath(new URL(`../../../shared/${path}`, import.meta.url));
}

/**
 * A suite that needs something from outside the repository. Without it the suite is skipped and says so, except
 * under `.ci/run`, which installs everything and so takes a lack for a failure.
 */
export function describeNeeding(what: string, present: boolean, name: string, suite: () => void): void {
  if (present) {
    describe(name, suite);
  } else if (process.env.LANEGATE_FULL_SUITE) {
    it(name, () => {
      throw new Error(`${what} is missing`);
    });
  } else {
    console.warn(`Skipped "${name}": it needs ${what}.`);
    it.skip(`${name} (needs ${what})`);
  }
}

export function describeWithShared(name: string, suite: () => void): void {
  describeNeeding("the reference material in ../shared", existsSync(sharedPath("seeds")), name, suite);
}
