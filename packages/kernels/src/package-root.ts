import { createRequire } from "node:module";
import { dirname } from "node:path";

/** The folder that holds this package's `dist` and `python`. */
export function packageRoot(): string {
  return dirname(createRequire(import.meta.url).resolve("@lanegate/kernels/package.json"));
}
