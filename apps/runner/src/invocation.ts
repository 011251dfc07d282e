import type { Verdict, WorkOptions } from "@lanegate/core";

/** What a command has to say, in both forms. */
export interface Outcome {
  /** Printed with `--json`. */
  readonly json: object;
  /** Printed otherwise. Outside text in it must have gone through `plain`. */
  readonly text: string;
  /** Sets the exit code. A command that judges nothing leaves it out. */
  readonly verdict?: Verdict;
  /** The command has printed its results as they came, so nothing is left to print. */
  readonly printed?: boolean;
}

export interface Invocation<Options> extends Required<WorkOptions> {
  readonly args: string[];
  readonly options: Options & { readonly json?: boolean };
  /** Prints a line on stderr at once, clear of the progress line. */
  note(line: string): void;
  /** The same on stdout, for a command that has one result after another. */
  print(text: string): void;
}

export type Action<Options> = (invocation: Invocation<Options>) => Promise<Outcome>;
