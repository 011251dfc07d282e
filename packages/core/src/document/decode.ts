import iconv from "iconv-lite";
import { chardet } from "jschardet";
import { argument, checkArguments } from "../arguments.js";

const ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "windows-1252"];

/** Text as editors and shells save it: UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark. */
export function decodeText(bytes: Uint8Array): string {
  checkArguments("decodeText", { bytes: [argument.bytes, bytes] });
  return iconv.decode(bytes, encodingOf(bytes, ["ascii", ...ENCODINGS], "windows-1252"));
}

/** For a text that is read in pieces, such as a growing log, and that starts with `head`. It is UTF-8 or UTF-16. */
export function streamCodec(head: Uint8Array): StreamCodec {
  const encoding = encodingOf(head, ENCODINGS.slice(0, -1), "utf-8");
  const decoder = iconv.getDecoder(encoding);
  return {
    encode: (text) => iconv.encode(text, encoding, { addBOM: false }),
    decode: (bytes) => iconv.decode(bytes, encoding),
    decodeNext: (bytes) => decoder.write(Buffer.from(bytes)),
  };
}

export interface StreamCodec {
  encode(text: string): Uint8Array;
  /** A piece that stands alone. */
  decode(bytes: Uint8Array): string;
  /** The next of several pieces, which may be cut inside a character. */
  decodeNext(bytes: Uint8Array): string;
}

function encodingOf(bytes: Uint8Array, includeEncodings: readonly string[], noMatchEncoding: string): string {
  const options = { includeEncodings, noMatchEncoding, maxBytes: bytes.length + 1 };
  // It names none for what looks binary, and then the parser's error is the clearer one.
  return chardet.detect(bytes, options).encoding ?? "utf-8";
}
