import fc from "fast-check";
import { expect, it } from "vitest";
import { shellWord, splitWords } from "./shell.js";

it("keeps a quoted path in one word, and expands nothing", () => {
  expect(splitWords(`-I'/my dir/inc' -O2  -Wl,-rpath,$ORIGIN -DF(x)=a|b *.c ~ #1 a\\ b`)).toEqual([
    ...["-I/my dir/inc", "-O2", "-Wl,-rpath,$ORIGIN", "-DF(x)=a|b"],
    ...["*.c", "~", "#1", "a b"],
  ]);
  expect(() => splitWords("-I'/my dir")).toThrow("a quote is not closed");
});

it("splits what it quoted", () => {
  const roundTrip = fc.property(fc.array(fc.string()), (words) => {
    expect(splitWords(words.map(shellWord).join(" "))).toEqual(words);
  });
  fc.assert(roundTrip, { seed: 1 });
});
