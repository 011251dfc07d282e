import { base } from "../../tsup.base.js";

// Splitting keeps one XpuSmiError class for the parsers and the client, so that `instanceof` holds across them.
export default {
  ...base,
  entry: ["src/index.ts", "src/client.ts", "src/bin.ts"],
  format: ["esm", "cjs"],
  splitting: true,
  // The parsers use no Node built-in, and these two have no CommonJS entry that does without one.
  platform: "browser",
  external: [/^node:/],
  noExternal: ["@exodus/bytes", "csv-parse"],
};
