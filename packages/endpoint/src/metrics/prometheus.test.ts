import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { describeWithShared, sharedPath } from "#testing/needs";
import { parseMetrics, sumMetric } from "./prometheus.js";

it("reads labels, exponents, infinities and timestamps", () => {
  const text =
    '# HELP a x\r\na{p="1} \\"x\\",\\n", q="",} 3.2e+06 1700\r\na{p="2"} 1\na_created 9\nb +Inf\n<html>\nc x';
  const samples = parseMetrics(text);
  expect(samples[0]).toEqual({ name: "a", labels: { p: '1} "x",\n', q: "" }, value: 3_200_000 });
  expect(["a", "b", "c"].map((name) => sumMetric(samples, name))).toEqual([3_200_001, Infinity, null]);
  expect(sumMetric(samples, "a", { p: "2" })).toBe(1);
});

it("reads back any label and value, between lines of noise", () => {
  const label = fc.array(fc.constantFrom(...' |"|\\|\n|,|{|}|=|a|é| # {'.split("|"))).map((pieces) => pieces.join(""));
  const property = fc.property(label, fc.double({ noDefaultInfinity: true }), fc.string(), (text, value, noise) => {
    const page = `${noise}\nours{l=${JSON.stringify(text)}} ${value}\n${noise}`;
    const found = parseMetrics(page).filter(({ name }) => name === "ours");
    expect(found).toEqual([{ name: "ours", labels: { l: text }, value: value + 0 }]);
  });
  fc.assert(property, { seed: 8, numRuns: 300 });
});

it("leaves out an exemplar", () => {
  expect(parseMetrics('a{l="x"} 2 # {trace="y"} 1\nb 3 # {trace="y"} 1').map(({ value }) => value)).toEqual([2, 3]);
});

describeWithShared("real captures", () => {
  it("lose no sample", () => {
    const names = readdirSync(sharedPath("corpus/kv")).filter((name) => name.endsWith(".prom"));
    expect(names).not.toEqual([]);
    for (const name of names) {
      const text = readFileSync(sharedPath(`corpus/kv/${name}`), "utf8");
      expect(parseMetrics(text)).toHaveLength(text.match(/^[a-z]/gm)?.length ?? -1);
    }
  });
});
