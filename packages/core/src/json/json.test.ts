import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { LanegateError } from "../errors.js";
import { canonicalJson } from "./canonical.js";
import { parseJson } from "./parse.js";

describe("parseJson", () => {
  it("agrees with JSON.parse on any valid text", () => {
    fc.assert(
      fc.property(fc.json({ maxDepth: 5, stringUnit: "binary" }), (text) => {
        expect(JSON.stringify(parseJson(text))).toBe(JSON.stringify(JSON.parse(text)));
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it("accepts damaged text only where JSON.parse does, and otherwise gives a user's error", () => {
    const damaged = fc
      .tuple(fc.json({ maxDepth: 3 }), fc.nat(), fc.nat(3), fc.constantFrom(...'{}[]",:\\ 0-.e/'))
      .map(([text, at, cut, put]) => text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut));
    fc.assert(
      fc.property(damaged, (text) => {
        let value: unknown;
        try {
          value = parseJson(text);
        } catch (error) {
          return void expect(error).toBeInstanceOf(LanegateError);
        }
        expect(JSON.stringify(value)).toBe(JSON.stringify(JSON.parse(text)));
      }),
      { seed: 2, numRuns: 1000 },
    );
  });

  it.each([
    ['{"a": 1,\n "b": {"c": 1,\n "c": 2}}', "f:3: duplicate key `c`"],
    ['{"a": 1, "\\u0061": 2}', "duplicate key `a`"],
    ['{"a": 1e999}', "number out of range"],
    ["[".repeat(100_000), "nested deeper than 64"],
    ['{"a": [1, 2', "ends early"],
    ["  \n", "empty"],
    ['{"a": 1,}', "invalid JSON"],
    ["{} {}", "invalid JSON"],
  ])("refuses case %#", (text, message) => {
    expect(() => parseJson(text, { name: "f" })).toThrow(message);
  });

  it("takes comments and trailing commas when lenient", () => {
    expect(parseJson('// note\n{"a": [1,], /* b */}', { lenient: true })).toEqual({ a: [1] });
  });

  it("keeps __proto__ as a plain key", () => {
    const value = parseJson('{"__proto__": {"x": 1}}');
    expect(Object.keys(value)).toEqual(["__proto__"]);
    expect(value.x).toBeUndefined();
  });
});

describe("canonicalJson", () => {
  it("sorts keys as text, integer-like ones too", () => {
    expect(canonicalJson({ b: [{ z: 1, a: null }], 10: 1, 9: 2, gone: undefined })).toBe(
      '{"10":1,"9":2,"b":[{"a":null,"z":1}]}',
    );
  });

  it.each([Number.NaN, Number.POSITIVE_INFINITY, [undefined], new Map(), new Date(0), 1n])("refuses %s", (value) => {
    expect(() => canonicalJson({ value })).toThrow("JSON cannot hold");
  });
});
