/**
 * Why a command could not give a verdict. `input` is the user's to mend, `refused` is a rule of the campaign
 * holding, and `unavailable` is the machine, a device or a server.
 */
export type ErrorKind = "input" | "refused" | "unavailable";

/** An expected failure, whose message is written for the user. Each package narrows `Code` to its own union. */
export class LanegateError<Code extends string = string> extends Error {
  override readonly name: string = "LanegateError";

  constructor(
    readonly kind: ErrorKind,
    readonly code: Code,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For the few functions that `checkArguments` is made of. */
export function refuseArgument(functionName: string, fault: string): never {
  throw new LanegateError("input", "bad_argument", `${functionName}: ${fault}`);
}
