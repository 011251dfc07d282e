// Installs and builds whatever is out of date. It runs before anything is installed, so it is plain JavaScript.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = new URL("../", import.meta.url);
const stamp = new URL("node_modules/.installed-lock", root);

/**
 * Runs npm with its output on stderr, since stdout belongs to the command that follows.
 * @param {string[]} args
 * @returns {void}
 */
function npm(args) {
  const env = { ...process.env, TURBO_TELEMETRY_DISABLED: "1" };
  const { status, error } = spawnSync("npm", args, { cwd: fileURLToPath(root), env, stdio: ["ignore", 2, 2] });
  if (status === 0) return;
  console.error(`npm ${args.join(" ")} failed${error ? `: ${error.message}` : ""}`);
  process.exit(status ?? 1);
}

if (Number(process.versions.node.split(".")[0]) < 20) {
  console.error(`Lanegate needs Node 20 or later; this is ${process.version}.`);
  process.exit(2);
}
const lockHash = createHash("sha256")
  .update(readFileSync(new URL("package-lock.json", root)))
  .digest("hex");
if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== lockHash) {
  console.error("Installing dependencies");
  npm(["ci", "--include=dev", "--ignore-scripts", "--loglevel=error"]);
  writeFileSync(stamp, lockHash);
}
console.error("Building");
npm(["run", "--silent", "build:js"]);
