import { errorCodeOf } from "./read.js";

/** The result of a file operation, or `undefined` if there is no such file. */
export async function unlessAbsent<Value>(operation: Promise<Value>): Promise<Value | undefined> {
  try {
    return await operation;
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(errorCodeOf(error) ?? "")) return undefined;
    throw error;
  }
}
