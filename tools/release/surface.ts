import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";

/** The names that programs and scripts may rely on: by entry point its exports, and by command its flags. */
export type Surface = Record<string, string[]>;

/** From the `api/` reports of these packages' folders. */
export function exportsOf(dirs: readonly string[]): Surface {
  const reports = dirs.flatMap((dir) => readdirSync(join(dir, "api")).map((name) => join(dir, "api", name)));
  return Object.fromEntries(
    reports.map((report) => {
      const declared = /^export (?:\{ (?:\w+ as )?(\w+) \}|(?:abstract )?\w+ (\w+))/gm;
      const names = Array.from(readFileSync(report, "utf8").matchAll(declared), (match) => match[1] ?? match[2] ?? "");
      return [report.replace(/^.*\/|\.api\.md$/g, ""), [...new Set(names)].sort()];
    }),
  );
}

export function flagsOf(command: Command, path = command.name()): Surface {
  const own = [
    ...command.options.flatMap(({ long = "", argChoices = [] }) => [
      long,
      ...argChoices.map((choice) => `${long}=${choice}`),
    ]),
    ...command.registeredArguments.flatMap(({ argChoices = [] }) => argChoices),
  ];
  return Object.assign(
    { [path]: own.sort() },
    ...command.commands.map((each) => flagsOf(each, `${path} ${each.name()}`)),
  );
}
