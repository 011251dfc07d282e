import { realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { canonicalJson } from "@lanegate/core";
import { resolveUserPath, runProgram, sha256, unlessAbsent } from "@lanegate/host";
import type { Identities } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import type { StageContext } from "../stage/stage.js";
import { OWN_NAMES, WORK_DIR_SUFFIX } from "../store/layout.js";
import { digestOf } from "../store/sealed-files.js";

const GIT_TIMEOUT_MS = 300_000;
const MAX_FILES_NAMED = 200;

export interface SourceTree {
  readonly commit: string;
  /** The digest of each file that differs from the commit, untracked ones included. */
  readonly changes: Readonly<Record<string, string>>;
}

/** The campaign's source trees by name. Work directories may lie in one without making it dirty. */
export async function readSourceTrees(
  { campaign, baseDir, signal }: Pick<StageContext, "campaign" | "baseDir" | "signal">,
  workDir: string,
): Promise<Map<string, SourceTree>> {
  const trees = new Map<string, SourceTree>();
  for (const [name, path] of Object.entries(campaign.sources ?? {})) {
    trees.set(name, await readTree(`sources.${name}`, resolveUserPath(path, baseDir), await realpath(workDir), signal));
  }
  return trees;
}

export function isClean({ changes }: SourceTree): boolean {
  return Object.keys(changes).length === 0;
}

export function sourceIdentities(trees: ReadonlyMap<string, SourceTree>): Identities {
  const identities: Identities = {};
  for (const [name, tree] of trees) {
    identities[`source ${name} commit`] = tree.commit;
    identities[`source ${name} clean`] = isClean(tree);
    const changes = Object.entries(tree.changes);
    if (changes.length > MAX_FILES_NAMED) identities[`source ${name} changes`] = sha256(canonicalJson(tree.changes));
    else for (const [path, digest] of changes) identities[`source ${name} uncommitted ${path}`] = digest;
  }
  return identities;
}

async function readTree(key: string, path: string, workDir: string, signal: AbortSignal): Promise<SourceTree> {
  const git = async (...args: string[]): Promise<string> => {
    const argv = ["git", "--no-optional-locks", "-C", path, ...args];
    const { code, stdout, stderr, truncated } = await runProgram(argv, { timeoutMs: GIT_TIMEOUT_MS, signal });
    if (code === 0 && !truncated) return stdout;
    const why = truncated ? "too many untracked files" : stderr.trim().split("\n")[0];
    throw new CampaignError("bad_source_tree", `${key}: cannot read ${path} as a git working tree: ${why}`);
  };
  const [root = "", commit = ""] = (await git("rev-parse", "--show-toplevel", "HEAD")).split("\n");
  const rows = (await git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")).split("\0");

  const changes: Record<string, string> = Object.create(null);
  for (const name of rows.filter(Boolean).map((row) => row.slice("?? ".length))) {
    const file = join(root, name);
    if (isLanegates(file, workDir) || name.includes(`${WORK_DIR_SUFFIX}/`)) continue;
    const isNestedTree = (await unlessAbsent(stat(join(file, ".git")))) !== undefined;
    changes[name] = isNestedTree
      ? sha256(canonicalJson(await readTree(key, file, workDir, signal)))
      : ((await digestOf(file)) ?? "deleted");
  }
  return { commit, changes };
}

/** The work directory may be the tree itself, so only what Lanegate writes there is left out. */
function isLanegates(file: string, workDir: string): boolean {
  return file.startsWith(workDir + sep) && OWN_NAMES.includes(file.slice(workDir.length + 1).split(sep)[0] ?? "");
}
