// Packs this checkout's build, with Node itself, for a Linux host that has neither Node nor a network.
// Usage: npx tsx tools/gpu-host/pack.ts [DIR]    (see docs/gpu-host.md)
import { execFileSync } from "node:child_process";
import { closeSync, copyFileSync, existsSync, mkdirSync, openSync, realpathSync, renameSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { REPO_ROOT } from "../workspaces.js";

const outDir = resolve(process.argv[2] ?? join(REPO_ROOT, ".cache/gpu-host"));

function output(program: string, args: string[]): string[] {
  return execFileSync(program, args, { cwd: REPO_ROOT, encoding: "utf8", maxBuffer: 1 << 26 })
    .trim()
    .split("\n");
}

/** Sources (for the tools and examples), every workspace's build, and the packages needed at run time. */
function filesToCarry(): string[] {
  const tracked = output("git", [
    "-c",
    "core.quotePath=false",
    "ls-files",
    "--cached",
    "--others",
    "--exclude-standard",
  ]);
  const locations = (selector: string): string[] =>
    (JSON.parse(output("npm", ["query", selector]).join("")) as { location: string }[]).map(({ location }) => location);
  const builds = locations(".workspace").map((workspace) => join(workspace, "dist"));
  // tsx lets the benchmarks under tools/ run there too.
  const packages = locations(".workspace .prod, #tsx, #tsx *").filter((location) => location.includes("node_modules"));
  const outermost = packages.filter((location) => !packages.some((other) => location.startsWith(`${other}/`)));
  return [...tracked, ...builds, ...outermost, "node_modules/@lanegate"].filter((path) =>
    existsSync(join(REPO_ROOT, path)),
  );
}

function compressNode(target: string): void {
  const node = realpathSync(process.execPath);
  if (existsSync(target) && statSync(target).mtimeMs > statSync(node).ctimeMs) return;
  const file = openSync(`${target}.partial`, "w");
  execFileSync("xz", ["-1", "--stdout", node], { stdio: ["ignore", file, "inherit"] });
  closeSync(file);
  renameSync(`${target}.partial`, target);
}

execFileSync(process.execPath, [join(REPO_ROOT, "tools/bootstrap.mjs")], { stdio: "inherit" });
mkdirSync(outDir, { recursive: true });
compressNode(join(outDir, "node.xz"));
execFileSync("tar", ["-czf", join(outDir, "lanegate.tar.gz"), "--null", "-T", "-"], {
  cwd: REPO_ROOT,
  input: filesToCarry().join("\0"),
});
copyFileSync(join(REPO_ROOT, "tools/gpu-host/activate.sh"), join(outDir, "activate.sh"));
console.log(
  `Copy ${relative(process.cwd(), outDir)} to the host. There, in bash:  . PATH/TO/activate.sh && lanegate doctor`,
);
