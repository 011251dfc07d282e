import type { CounterSample } from "@lanegate/schema";

/** A program that is put in front of a worker, and leaves its report in a folder. */
export interface ExternalProfiler {
  /** Where to get it, and what it needs. */
  readonly help: string;
  /** Places to look beside the PATH. */
  readonly usualPaths: readonly string[];
  /** What goes before the worker's command. It must look only at the `profile` step. */
  prefix(program: string, reportDir: string, usage: string): string[];
  /** Reads the text of all its report files. Throws if they hold an error instead. */
  parse(report: string): CounterSample[];
}
