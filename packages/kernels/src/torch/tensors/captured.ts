import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { resolveUserPath } from "@lanegate/host";
import type { CapturedTensor } from "@lanegate/schema";
import { KernelError } from "../../errors.js";
import { product } from "../../workload/product.js";
import { readSafetensor, type StoredTensor } from "./safetensors.js";

/** A folder's files in the order of their numbers, `2` before `10`. Anything else stands for itself. */
async function filesAt(path: string): Promise<string[]> {
  const names = await readdir(path).catch(() => null);
  if (names === null) return [path];
  const found = names.filter((name) => /^[^.].*\.safetensors$/i.test(name));
  if (found.length === 0) throw new KernelError("input", "invalid_workload", `${path} holds no .safetensors file`);
  return found.sort(new Intl.Collator("en", { numeric: true }).compare).map((name) => join(path, name));
}

/** One tensor from each file. They stay in memory, so that what was hashed is what the arms are given. */
export async function readCaptures(name: string, spec: CapturedTensor, baseDir: string): Promise<StoredTensor[]> {
  const listed = await Promise.all([spec.file].flat().map((path) => filesAt(resolveUserPath(path, baseDir))));
  const formOf = ({ dtype, shape }: StoredTensor): string => `${dtype} [${shape.join(", ")}]`;
  const captures: StoredTensor[] = [];
  for (const path of listed.flat()) {
    const capture = await readSafetensor(path, spec.key ?? name);
    const [first = capture] = captures;
    if (formOf(capture) !== formOf(first)) {
      const message = `${path} has \`${name}\` as ${formOf(capture)}, and the files before it as ${formOf(first)}`;
      throw new KernelError("input", "invalid_workload", message);
    }
    captures.push(capture);
  }
  return captures;
}

/** The same values, each moved on by `steps` places. */
export function rotated({ shape, bytes }: StoredTensor, steps: number): Uint8Array {
  const count = product(shape);
  const cut = count === 0 ? 0 : ((count - (steps % count)) * bytes.length) / count;
  return Buffer.concat([bytes.subarray(cut), bytes.subarray(0, cut)]);
}
