// Builds the addon ahead of its first use. Failing here fails nothing: whatever needs the addon then says why.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { addonFileName, BUILD_DIR, buildAddon } from "./addon/build.js";

try {
  const name = addonFileName();
  if (!existsSync(join(BUILD_DIR, name))) buildAddon(join(BUILD_DIR, name));
  const stale = readdirSync(BUILD_DIR).filter((file) => file !== name && file.endsWith(".node"));
  for (const file of stale) rmSync(join(BUILD_DIR, file));
} catch (error) {
  console.warn(`The native addon was not built: ${error instanceof Error ? error.message : error}`);
}
