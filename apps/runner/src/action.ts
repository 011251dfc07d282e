import type { Command } from "commander";
import type { Action, Invocation } from "./invocation.js";

export type * from "./invocation.js";

/** Gives a command its `--json` flag, and an action that is imported only when it runs. */
export function attach<Options>(command: Command, load: () => Promise<Action<Options>>): void {
  command.option("--json", "print one JSON document on stdout").action(async () => {
    const { execute } = await import("./execute.js");
    await execute(load, command.args, command.opts() as Invocation<Options>["options"]);
  });
}
