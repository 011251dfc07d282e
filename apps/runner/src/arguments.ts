import { InvalidArgumentError, Option } from "commander";

/** Parses a flag that takes a whole number of at least `least`. */
export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    const value = /^\d+(?:[_,]\d{3})*$/.test(text) ? Number(text.replace(/[_,]/g, "")) : Number.NaN;
    if (Number.isSafeInteger(value) && value >= least) return value;
    throw new InvalidArgumentError(`Expected a whole number, ${least} or more.`);
  };
}

/** Parses a flag that takes a number of 0 or more. */
export function amount(text: string): number {
  const value = text.trim() === "" ? Number.NaN : Number(text);
  if (Number.isFinite(value) && value >= 0) return value;
  throw new InvalidArgumentError("Expected a number, 0 or more.");
}

/** Parses a flag that takes seconds, whose unit may be written too. */
export function seconds(parse: (text: string) => number): (text: string) => number {
  return (text) => parse(text.replace(/(?<=\d) ?s$/, ""));
}

/** Parses a flag that may be repeated, or hold several values with commas between. */
export function list(text: string, earlier: string[] = []): string[] {
  const items = text.split(",").map((item) => item.trim());
  return [...earlier, ...items.filter(Boolean)];
}

/** The limit on a silent server. */
export function timeoutOption(usual: string): Option {
  return new Option("--timeout <duration>", `give up when an answer's next token takes this long (default: ${usual})`);
}
