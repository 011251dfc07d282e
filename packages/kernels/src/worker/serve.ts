import { writeSync } from "node:fs";
import { messageOf } from "@lanegate/core";
import { encodeFrame, readFrames } from "../protocol/frames.js";
import { type ResultOf, requestSchema, type Step, type StepOf } from "../protocol/messages.js";

/** The payloads of one request and of its reply. */
export interface Payloads {
  take(bytes: number): Uint8Array;
  give(bytes: Uint8Array): void;
}

export type Handlers = { [Name in Step["do"]]: (step: StepOf<Name>, payloads: Payloads) => ResultOf<Name> };

/** Answers requests until the input ends. */
export async function serve(input: AsyncIterable<Buffer>, replyFd: number, handlers: Handlers): Promise<void> {
  for await (const { header, payload } of readFrames(input)) {
    const results: unknown[] = [];
    const given: Uint8Array[] = [];
    let taken = 0;
    const payloads: Payloads = {
      take(bytes) {
        taken += bytes;
        return payload.subarray(taken - bytes, taken);
      },
      give: (bytes) => void given.push(bytes),
    };
    let error: string | undefined;
    try {
      for (const step of requestSchema.parse(header).steps) results.push(handlers[step.do](step as never, payloads));
    } catch (thrown) {
      error = messageOf(thrown);
    }
    for (const piece of encodeFrame({ results, error }, given)) {
      for (let sent = 0; sent < piece.length; )
        sent += writeSync(replyFd, piece, sent, Math.min(piece.length - sent, 2 ** 30));
    }
  }
}
