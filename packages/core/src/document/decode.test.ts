import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { decodeText, streamCodec } from "./decode.js";

const SAVED = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16 LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16 BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  "UTF-16 LE with no mark": (text) => Buffer.from(text, "utf16le"),
  "UTF-16 BE with no mark": (text) => Buffer.from(text, "utf16le").swap16(),
  "Windows-1252": (text) => iconv.encode(text, "windows-1252"),
};
const text = fc
  .array(fc.oneof(fc.string(), fc.constantFrom(" café", " 5 µs", " “x”", " – €", "\r\n")))
  .map((parts) => `lane: a fused gather\nprofile: quick\nkernel:\n  candidate: sharded\n# ${parts.join("")}\n`);

it.each(Object.keys(SAVED))("reads %s", (form) => {
  const reads = fc.property(text, (each) => void expect(decodeText(SAVED[form](each))).toBe(each));
  fc.assert(reads, { seed: 1, numRuns: 200, endOnFailure: true });
  const late = `${"k: v\n".repeat(60_000)}# 5 µs\n`;
  expect(decodeText(SAVED[form](late)).slice(-12)).toBe(late.slice(-12));
});

it.each(['["ü"]', "é", '["€"]'])("reads %s, however short", (each) => {
  for (const form of ["UTF-8", "UTF-16 LE", "Windows-1252"]) expect(decodeText(SAVED[form](each))).toBe(each);
});

it("reads nothing, and what starts like a binary file", () => {
  for (const each of ["", "{}", "BM: é\n", "MZ é", "a\0b", "\x1b[31mé"])
    expect(decodeText(Buffer.from(each))).toBe(each);
});

it("takes a log that starts in ASCII for UTF-8", () => {
  const goesOn = fc.property(fc.string(), (head) => {
    const codec = streamCodec(Buffer.from(head));
    expect([...Buffer.from("é🙂")].map((byte) => codec.decodeNext(Uint8Array.of(byte))).join("")).toBe("é🙂");
  });
  fc.assert(goesOn, { seed: 1, numRuns: 300 });
});
