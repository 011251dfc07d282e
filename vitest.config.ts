import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const root = fileURLToPath(new URL(".", import.meta.url));

export default defineConfig({
  resolve: {
    // Tests import sources. Only the processes that they start run the build.
    alias: [
      { find: /^@lanegate\/native$/, replacement: `${root}native/src/index.ts` },
      { find: /^@lanegate\/schema\/(\w+)$/, replacement: `${root}packages/schema/src/$1/index.ts` },
      { find: /^@lanegate\/([\w-]+)$/, replacement: `${root}packages/$1/src/index.ts` },
      { find: /^#testing\/(.+)$/, replacement: `${root}tools/testing/$1.ts` },
    ],
  },
  test: {
    include: ["{packages,apps,native,tools}/**/*.test.ts"],
    // Many tests start real workers and servers; the limits only catch hangs.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
