/**
 * The name under which a binary holds the function `entry`, or `null`. A C++ function without `extern "C"` has a
 * mangled one, which begins with the name's length.
 */
export function findSymbol(binary: Uint8Array, entry: string): string | null {
  if (!/^\w+$/.test(entry)) return null;
  const text = Buffer.from(binary.buffer, binary.byteOffset, binary.byteLength).toString("latin1");
  // A string table stores a name once, even where it is the end of a longer one.
  const mangled = new RegExp(`_Z${entry.length}${entry}[A-Za-z]\\w*(?=[\\0(])`).exec(text);
  return mangled?.[0] ?? (new RegExp(`${entry}[\\0(]`).test(text) ? entry : null);
}
