import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { configDefaults, defineConfig } from "vitest/config";

const root = fileURLToPath(new URL(".", import.meta.url));

const maxWorkers = Math.max(2, availableParallelism() - 1);

const ALL = "{packages,apps,native,tools}/**/*.test.ts";
/** These start the built command, a worker, a server or a browser. */
const E2E = "{packages,apps,native,tools}/**/*.e2e.test.ts";
/** These expect a faster arm to win on a real clock, so they run last, with the machine to themselves. */
const TIMED = "{packages,apps}/**/*.timed.test.ts";

export default defineConfig({
  resolve: {
    // Tests import sources. Only the processes that they start run the build.
    alias: [
      { find: /^@lanegate\/native$/, replacement: `${root}native/src/index.ts` },
      { find: /^@lanegate\/(core|schema)\/(\w+)$/, replacement: `${root}packages/$1/src/$2/index.ts` },
      { find: /^@lanegate\/([\w-]+)$/, replacement: `${root}packages/$1/src/index.ts` },
      { find: /^#testing\/(.+)$/, replacement: `${root}tools/testing/$1.ts` },
    ],
  },
  test: {
    projects: [
      {
        extends: true,
        // None of them mocks a module, so they can share the imports, which are a third of their time.
        test: {
          name: "unit",
          include: [ALL],
          exclude: [...configDefaults.exclude, E2E, TIMED],
          isolate: false,
          maxWorkers,
        },
      },
      { extends: true, test: { name: "e2e", include: [E2E], maxWorkers } },
      { extends: true, test: { name: "timed", include: [TIMED], maxWorkers: 1, sequence: { groupOrder: 1 } } },
    ],
    setupFiles: ["tools/testing/setup.ts"],
    // Many tests start real workers and servers; the limits only catch hangs.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
