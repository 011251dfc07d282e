/** Pairs a folder's problems with their solutions. */

import { basename, dirname, join, parse, relative, sep } from "node:path";
import { argument, checkArguments } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import { KernelError } from "../errors.js";
import { isJsonFile } from "../formats/definition.js";
import { filesUnder, type SuiteFile } from "./files.js";

export interface SuiteItem {
  /** The same wherever the folder lies. */
  readonly name: string;
  readonly problem: string;
  readonly kernel: string;
}

export interface SuiteContents {
  readonly items: SuiteItem[];
  readonly warnings: string[];
}

export interface SuiteChoice {
  /** A second folder to look for solutions in. */
  readonly solutions?: string;
  /** One kernel for every problem, such as `torch.compile`. */
  readonly kernel?: string;
}

const inOrder = new Intl.Collator("en", { numeric: true }).compare;
const stemOf = (path: string): string => parse(path).name;

/** How surely a file is a solution of this problem, by their names: 0 if it is not. */
function affinity(solution: SuiteFile, problem: SuiteFile): number {
  if (isJsonFile(solution.path) || problem.problem === "definition") {
    const named = solution.definition !== null && solution.definition === problem.definition;
    return named ? 1 + Number(dirname(solution.path) === dirname(problem.path)) : 0;
  }
  const [stem, own] = [stemOf(problem.path), stemOf(solution.path)];
  const level = basename(dirname(problem.path));
  // As KernelBench's own scripts name what they generate.
  const [, runLevel, id] = /^level_?(\d+)_problem_(\d+)_/.exec(own) ?? [];
  if (id !== undefined)
    return Number(stem.startsWith(`${id}_`) && (level === `level${runLevel}` || !/^level\d/.test(level)));
  const folders = dirname(solution.path).split(sep);
  const extended = own.startsWith(stem) && (stem.endsWith("_") || /^(?:$|[-_.])/.test(own.slice(stem.length)));
  if (extended || folders.at(-1) === stem) return 2 * stem.length + Number(folders.includes(level));
  return dirname(solution.path) === dirname(problem.path) ? 0.5 : 0;
}

/** Undefined where none fits, or several fit alike. */
function problemOf(solution: SuiteFile, problems: readonly SuiteFile[]): SuiteFile | undefined {
  if (solution.problem === "plain") return solution;
  const ranked = problems.map((each) => ({ each, rank: affinity(solution, each) })).sort((a, b) => b.rank - a.rank);
  const [best, second] = ranked;
  // A solution may repeat its problem, and then needs no other.
  const least = solution.problem === null ? 0 : 0.5;
  const isClear = best !== undefined && best.rank > least && best.rank > (second?.rank ?? 0);
  return isClear ? best.each : solution.problem === null ? undefined : solution;
}

function some(what: string, paths: readonly string[], dir: string): string[] {
  const names = paths.map((path) => relative(dir, path)).sort(inOrder);
  const more = names.length > 3 ? ` and ${names.length - 3} more` : "";
  return names.length === 0 ? [] : [`${what}, and left out: ${names.slice(0, 3).join(", ")}${more}`];
}

/** The items of a suite, in the order of their names. */
export async function listSuite(folder: string, choice: SuiteChoice = {}): Promise<SuiteContents> {
  checkArguments("listSuite", {
    folder: [argument.path, folder],
    choice: [argument.looseOptions({ solutions: argument.path, kernel: argument.text }), choice],
  });
  const { solutions, kernel } = choice;
  const dir = resolveUserPath(folder);
  const elsewhere = solutions === undefined ? undefined : resolveUserPath(solutions);
  const own = await filesUnder(dir);
  const problems = own.filter(
    (each) => each.problem === "plain" || (each.problem !== null && !each.kernels.includes("")),
  );
  const nameOf = (path: string): string =>
    relative(elsewhere !== undefined && path.startsWith(join(elsewhere, sep)) ? elsewhere : dir, path);
  const found = (elsewhere === undefined ? own : await filesUnder(elsewhere)).filter(
    ({ kernels }) => kernels.length > 0,
  );
  const pairs = found.map((solution) => ({ solution, problem: problemOf(solution, problems) }));
  const items =
    kernel === undefined
      ? pairs.flatMap(({ solution: { path, kernels }, problem }) =>
          problem
            ? kernels.map((each) => ({ name: nameOf(path) + each, problem: problem.path, kernel: path + each }))
            : [],
        )
      : problems.map(({ path }) => ({ name: relative(dir, path), problem: path, kernel }));
  if (items.length === 0) {
    const advice = "name their folder with --solutions DIR, or try --kernel torch.compile";
    const lack =
      problems.length === 0
        ? "no problem file, KernelBench problem or definition"
        : `problems, but no solution of any: ${advice}`;
    throw new KernelError("input", "invalid_workload", `${folder} holds ${lack}`);
  }
  const unsolved = problems.map(({ path }) => path).filter((path) => !items.some(({ problem }) => problem === path));
  const strays =
    kernel === undefined ? pairs.filter(({ problem }) => !problem).map(({ solution }) => solution.path) : [];
  return {
    items: items.sort((a, b) => inOrder(a.name, b.name)),
    warnings: [...some("without a solution", unsolved, dir), ...some("not named after any one problem", strays, dir)],
  };
}
