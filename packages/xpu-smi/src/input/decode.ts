import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-browser.js";
import { checkInput } from "../arguments.js";

/** Text, or the bytes of a file or a pipe: UTF-8, or UTF-16 as PowerShell saves it. */
export type Input = string | Uint8Array;

export function decode(input: Input): string {
  return typeof input === "string" ? input : legacyHookDecode(input);
}

const LONGEST_MARK = 3;

/** Decodes pieces that may be cut anywhere, even inside a character or a byte-order mark. */
export async function* decodeChunks(source: AsyncIterable<Input> | Iterable<Input>): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let head = new Uint8Array();
  for await (const chunk of source) {
    checkInput(chunk, "each piece of the source");
    if (typeof chunk === "string") {
      yield chunk;
    } else if (decoder) {
      yield decoder.decode(chunk, { stream: true });
    } else {
      head = head.length === 0 ? chunk.slice() : Uint8Array.from([...head, ...chunk]);
      if (head.length < LONGEST_MARK) continue;
      decoder = new TextDecoder(getBOMEncoding(head) ?? undefined);
      yield decoder.decode(head, { stream: true });
    }
  }
  yield decoder ? decoder.decode() : decode(head);
}
