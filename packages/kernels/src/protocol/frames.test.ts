import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, it } from "vitest";
import { encodeFrame, readFrames } from "./frames.js";
import { OutputLog } from "./output-log.js";

async function read(bytes: Buffer, chunkBytes: number) {
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, at) =>
    bytes.subarray(at * chunkBytes, (at + 1) * chunkBytes),
  );
  const [frames, texts]: [object[], Buffer[]] = [[], []];
  for await (const { header, payload } of readFrames(Readable.from(chunks), (text) => texts.push(text))) {
    frames.push({ header, payload: new Uint8Array(payload) });
  }
  return { frames, text: Buffer.concat(texts).toString() };
}

it("parts frames from the text between them, however the stream is cut", async () => {
  const text = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("\x1e", "\x1elanegate", "\x1eend\n"));
  const payload = fc.oneof(fc.uint8Array(), fc.constant(new Uint8Array(Buffer.concat(encodeFrame({}, [])))));
  const parts = fc.array(fc.record({ text, name: fc.string({ unit: "grapheme" }), payload }));
  const property = fc.asyncProperty(parts, fc.integer({ min: 1, max: 80 }), async (sent, chunkBytes) => {
    const bytes = Buffer.concat(
      sent.flatMap(({ text, name, payload }) => [Buffer.from(text), ...encodeFrame({ name }, [payload])]),
    );
    expect(await read(bytes, chunkBytes)).toEqual({
      frames: sent.map(({ name, payload }) => ({ header: { name }, payload })),
      text: sent.map(({ text }) => text).join(""),
    });
  });
  await fc.assert(property, { seed: 1 });
});

it("refuses a frame into which something was printed, and does not pass it on as wrong outputs", async () => {
  const [head = Buffer.alloc(0), ...rest] = encodeFrame({}, [new Uint8Array(64)]);
  await expect(read(Buffer.concat([head, Buffer.from("srun: warning\n"), ...rest]), 7)).rejects.toThrow("mixed into");
});

it("keeps the start and the end of a flood of output", () => {
  const log = new OutputLog();
  for (let line = 0; line < 20_000; line++) log.add(Buffer.from(`line ${line}\n`));
  expect(log.text()).toMatch(/^line 0\n.*\[\d+ bytes left out\].*line 19999\n$/s);
  expect(log.text().length).toBeLessThan(70_000);
});
