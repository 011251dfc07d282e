import type { Options } from "tsup";

/** What every package's build shares. Declarations are a separate task, since they take most of the time. */
export const base: Options = {
  entry: ["src/index.ts"],
  format: ["esm"],
  target: "node20",
  external: [/^@lanegate\//],
  removeNodeProtocol: false,
};
