import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { aroundLast, followLog, type LogFollower } from "./log-file.js";

const path = join(scratchDir(), "server.log");
const ENCODINGS = ["utf8", "utf16le"] as const;

async function drained(log: LogFollower): Promise<{ lines: string[]; replaced: boolean }> {
  const lines: string[] = [];
  return { lines, replaced: await log.drain((line) => lines.push(line)) };
}

it("gives whole lines however the writes are cut, in either encoding", async () => {
  const text = "première ligne\r\n\nzweite 🙂 Zeile\nunfinished";
  const cuts = fc.array(fc.nat(90), { maxLength: 6 });
  const property = fc.asyncProperty(fc.constantFrom(...ENCODINGS), cuts, async (encoding, offsets) => {
    writeFileSync(path, "\uFEFFearlier\n", encoding);
    const log = await followLog(path);
    const bytes = Buffer.from(text, encoding);
    const edges = [0, ...offsets.sort((a, b) => a - b), Number.POSITIVE_INFINITY];
    const lines: string[] = [];
    for (const [at, edge] of edges.slice(1).entries()) {
      appendFileSync(path, bytes.subarray(edges[at], edge));
      lines.push(...(await drained(log)).lines);
    }
    expect(lines).toEqual(["première ligne", "zweite 🙂 Zeile"]);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

it("notices a log that was written anew, even to a greater length", async () => {
  writeFileSync(path, "first process\n");
  const log = await followLog(path);
  writeFileSync(path, "second process\nat work\n");
  expect(await drained(log)).toEqual({ lines: ["second process", "at work"], replaced: true });
});

it.each(ENCODINGS)("finds the last mark in %s, also across the edge of its buffer", async (encoding) => {
  const padding = "x".repeat(2 ** 20 / Buffer.byteLength("x", encoding) - 10);
  writeFileSync(path, `MARK one${padding}MARK two${padding}${padding}`, encoding);
  expect((await aroundLast(path, "MARK"))?.after.slice(0, 8)).toBe("MARK two");
  expect(await aroundLast(path, "absent")).toBeNull();
});

it("names a log that is no file", async () => {
  await expect(followLog(scratchDir())).rejects.toThrow(/regular file/);
  await expect(followLog(`${path}.gone`)).rejects.toThrow(/no such file/);
});
