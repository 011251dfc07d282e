import { type Command, InvalidArgumentError } from "commander";

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

function part(text: string): { index: number; of: number } {
  const [, index, of] = /^(\d+)\/(\d+)$/.exec(text)?.map(Number) ?? [];
  if (index && of && index <= of) return { index, of };
  throw new InvalidArgumentError("Expected a share such as 2/8.");
}

/** The flags of every search for the best setting. */
export function withSearchOptions(command: Command, defaultOut: string): Command {
  return command
    .optionsGroup("The search:")
    .option("--budget <duration>", "the most time to spend measuring, such as 30min")
    .option(
      "--out <dir>",
      `keeps each measurement, so that the same command goes on after a stop (default: ${defaultOut})`,
    )
    .option("--part <i/n>", "only take a first look at this share of the settings, as a Slurm job does", part)
    .option("--plan-only", "list the settings, and measure nothing");
}

/** The flags of a server that a command starts itself. */
export function withServerOptions(command: Command): Command {
  return command
    .option("--stop <command>", "stops a server that signals do not reach, such as a container")
    .option("--ready-timeout <duration>", "how long a start may take (default: 20min)")
    .option("--model <id>", "the model to ask for (default: the first that the server lists)")
    .option("--api-key-env <name>", "the variable that holds the server's key (default: LANEGATE_API_KEY)");
}
