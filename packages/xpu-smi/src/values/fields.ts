import { unrecognisedShape } from "../errors.js";
import { type Json, type JsonObject, objectList } from "../input/json.js";
import { type Convert, isMissing, number } from "./values.js";

export type Entry = [key: string, value: Json];

/** One spelling for `pci_bdf_address` and `PCI BDF Address`, so that JSON and tables share their mapping. */
export function keyOf(label: string): string {
  return label.toLowerCase().replace(/[^a-z0-9]/g, "");
}

/** Named values from which the known ones are taken; whatever is left, or could not be read, is kept as printed. */
export class Fields {
  readonly #left: { key: string; entry: Entry }[];

  constructor(source: JsonObject | Entry[]) {
    const entries = Array.isArray(source) ? source : Object.entries(source);
    this.#left = entries.map((entry) => ({ key: keyOf(entry[0]), entry }));
  }

  /** The first of `names` that has a value. */
  take<T>(convert: Convert<T>, ...names: string[]): T | null {
    let found: T | null = null;
    for (const key of names.map(keyOf)) {
      const at = this.#left.findIndex((field) => field.key === key);
      if (at < 0) continue;
      const printed = this.#left[at]?.entry[1];
      const value = convert(printed);
      if (value !== null || isMissing(printed) || number(printed) === 0) this.#left.splice(at, 1);
      found ??= value;
    }
    return found;
  }

  /** A value without which the shape is not the one we know. */
  need<T>(convert: Convert<T>, name: string, what: string): T {
    const seen = this.#left.map(({ entry }) => entry[0]);
    const value = this.take(convert, name);
    if (value === null) throw unrecognisedShape(`${what} (no usable "${name}")`, [name], seen);
    return value;
  }

  /** A list of objects. The tool leaves an empty one out, or prints `null`. */
  list(name: string): JsonObject[] {
    return this.take(objectList, name) ?? [];
  }

  rest(): JsonObject {
    return Object.fromEntries(this.#left.map(({ entry }) => entry));
  }
}
