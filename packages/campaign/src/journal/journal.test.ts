import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { started, writeJournal } from "../testing/journals.js";
import { readJournal } from "./journal.js";

const dir = scratchDir();
const path = join(dir, "journal.jsonl");
const kept = { event: "kept", stage: "kernel", mode: "run", name: "a\nb" } as const;
const entries = await writeJournal(
  dir,
  started("prepare"),
  { ...kept, observation: [0.1, "\0\ud800"] },
  started("run"),
);
const bytes = readFileSync(path);
const anyOffset = fc.nat(bytes.length - 1);

describe("the journal", () => {
  it("cut at any byte gives its whole lines, and can be appended to", async () => {
    const property = fc.asyncProperty(anyOffset, async (length) => {
      writeFileSync(path, bytes.subarray(0, length));
      const whole = entries.slice(0, bytes.subarray(0, length).toString().split("\n").length - 1);
      expect((await readJournal(dir)).entries).toEqual(whole);
      await writeJournal(dir, started("freeze"));
      expect(await readJournal(dir)).toMatchObject({ entries: [...whole, { step: "freeze" }], torn: Buffer.alloc(0) });
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it("with any bit flipped is refused, or shows a torn line", async () => {
    const property = fc.asyncProperty(anyOffset, fc.nat(7), async (at, bit) => {
      writeFileSync(
        path,
        bytes.map((byte, index) => (index === at ? byte ^ (1 << bit) : byte)),
      );
      const found = await readJournal(dir).then(
        ({ torn }) => (torn.length > 0 ? "torn" : "unnoticed"),
        ({ code }) => code,
      );
      expect(["torn", "damaged_evidence", "newer_format"]).toContain(found);
    });
    await fc.assert(property, { seed: 1, numRuns: 400 });
  });

  it("stores a figure that is not finite as null", async () => {
    const other = scratchDir();
    await writeJournal(other, { ...kept, observation: { ratio: Number.NaN } });
    expect((await readJournal(other)).entries).toMatchObject([{ observation: { ratio: null } }]);
  });
});
