import type { Verdict, WorkOptions } from "@lanegate/core";
import type { Command } from "commander";

/** What a command has to say, in both forms. */
export interface Outcome {
  /** Printed with `--json`. */
  readonly json: object;
  /** Printed otherwise. Outside text in it must have gone through `plain`. */
  readonly text: string;
  /** Sets the exit code. A command that judges nothing leaves it out. */
  readonly verdict?: Verdict;
}

export interface Invocation<Options> extends Required<WorkOptions> {
  readonly args: string[];
  readonly options: Options & { readonly json?: boolean };
  /** Prints a line on stderr at once, clear of the progress line. */
  note(line: string): void;
}

export type Action<Options> = (invocation: Invocation<Options>) => Promise<Outcome>;

/** Gives a command its `--json` flag, and an action that is imported only when it runs. */
export function attach<Options>(command: Command, load: () => Promise<Action<Options>>): void {
  command.option("--json", "print one JSON document on stdout").action(async () => {
    const { execute } = await import("./execute.js");
    await execute(load, command.args, command.opts() as Invocation<Options>["options"]);
  });
}
