/** Text, or the bytes of a file or a pipe: UTF-8, or UTF-16 as PowerShell saves it. */
export type Input = string | Uint8Array;

/** The encoding that a file's first two bytes show. xpu-smi starts with ASCII, so a zero byte means UTF-16. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}

export function decode(input: Input): string {
  return typeof input === "string" ? input : new TextDecoder(encodingOf(input)).decode(input);
}

/** Decodes pieces that may be cut anywhere, even inside a character or a byte-order mark. */
export async function* decodeChunks(source: AsyncIterable<Input> | Iterable<Input>): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let head = new Uint8Array();
  for await (const chunk of source) {
    if (typeof chunk === "string") {
      yield chunk;
    } else if (decoder) {
      yield decoder.decode(chunk, { stream: true });
    } else {
      head = head.length === 0 ? chunk.slice() : Uint8Array.from([...head, ...chunk]);
      if (head.length < 2) continue;
      decoder = new TextDecoder(encodingOf(head));
      yield decoder.decode(head, { stream: true });
    }
  }
  yield decoder ? decoder.decode() : decode(head);
}
