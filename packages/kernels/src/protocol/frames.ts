import { sum } from "@lanegate/core/stats";

/**
 * A frame is `MARK`, the header's length (uint32), the payload's length (uint64), both little-endian, the header
 * (JSON in UTF-8), the payload, and `END`. Requests come on the worker's standard input. Replies go to its descriptor
 * 3, a copy of its standard output that a shell makes inside any launcher. What a kernel or a launcher prints there
 * falls between the frames.
 */
const MARK = Buffer.from("\x1elanegate-1\x1e", "latin1");
// The newline makes a launcher that buffers by lines pass the frame on.
const END = Buffer.from("\x1eend\n", "latin1");
const LENGTHS_BYTES = 4 + 8;
const PREFIX_BYTES = MARK.length + LENGTHS_BYTES;

export interface Frame {
  readonly header: unknown;
  /** Its memory is used again for the next frame. */
  readonly payload: Buffer;
}

/** The pieces of a frame, to be written in order. The payloads are not copied. */
export function encodeFrame(header: object, payloads: readonly Uint8Array[]): Uint8Array[] {
  const json = Buffer.from(JSON.stringify(header));
  const lengths = Buffer.alloc(LENGTHS_BYTES);
  lengths.writeUInt32LE(json.length);
  lengths.writeBigUInt64LE(BigInt(sum(payloads.map(({ length }) => length))), 4);
  return [Buffer.concat([MARK, lengths, json]), ...payloads, END];
}

/** Yields each frame of a stream, and hands what lies between frames to `onText`. Throws if a frame is damaged. */
export async function* readFrames(
  stream: AsyncIterable<Buffer>,
  onText: (text: Buffer) => void = () => {},
): AsyncGenerator<Frame, void> {
  let pending: Buffer = Buffer.alloc(0);
  let store = Buffer.alloc(0);
  let body: { bytes: Buffer; filled: number; headerBytes: number } | null = null;
  for await (const chunk of stream) {
    pending = pending.length === 0 ? chunk : Buffer.concat([pending, chunk]);
    for (;;) {
      if (body === null) {
        const start = startOfMark(pending);
        if (start > 0) onText(pending.subarray(0, start));
        pending = pending.subarray(start);
        if (pending.length < PREFIX_BYTES) break;
        const headerBytes = pending.readUInt32LE(MARK.length);
        const payloadBytes = Number(pending.readBigUInt64LE(MARK.length + 4));
        const bytes = headerBytes + payloadBytes + END.length;
        if (store.length < bytes) store = Buffer.allocUnsafeSlow(bytes);
        body = { bytes: store.subarray(0, bytes), filled: 0, headerBytes };
        pending = pending.subarray(PREFIX_BYTES);
      }
      const copied = pending.copy(body.bytes, body.filled);
      body.filled += copied;
      pending = pending.subarray(copied);
      if (body.filled < body.bytes.length) break;
      const frame = decodeBody(body.bytes, body.headerBytes);
      body = null;
      yield frame;
    }
  }
}

/** Where a mark begins, or may yet begin once more bytes have come; else the length. */
function startOfMark(bytes: Buffer): number {
  const whole = bytes.indexOf(MARK);
  if (whole >= 0) return whole;
  let start = Math.max(0, bytes.length - MARK.length + 1);
  while (!bytes.subarray(start).equals(MARK.subarray(0, bytes.length - start))) start++;
  return start;
}

function decodeBody(body: Buffer, headerBytes: number): Frame {
  if (!body.subarray(-END.length).equals(END)) throw new Error("other output was mixed into a frame");
  return {
    header: JSON.parse(body.toString("utf8", 0, headerBytes)),
    payload: body.subarray(headerBytes, -END.length),
  };
}
