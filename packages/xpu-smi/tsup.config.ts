import { base } from "../../tsup.base.js";

// Splitting keeps one XpuSmiError class for the parsers and the client, so that `instanceof` holds across them.
export default {
  ...base,
  entry: ["src/index.ts", "src/client.ts", "src/bin.ts"],
  format: ["esm", "cjs"],
  splitting: true,
  // Neither has a CommonJS entry that needs no Node built-in.
  noExternal: ["@exodus/bytes", "csv-parse"],
};
