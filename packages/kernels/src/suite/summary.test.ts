import { expect, it } from "vitest";
import { itemResult, summarise } from "./summary.js";

it("warns of each function that is not what its name says", () => {
  const outcomes = { right_a: "right", right_b: "wrong", wrong_c: "right", wrong_d: "undecided", kernel_e: "wrong" };
  const items = Object.entries(outcomes).map(([name, outcome]) => itemResult({ name: `p.py:${name}` }, { outcome }));
  expect(summarise(items, []).warnings).toEqual([
    "p.py:right_b is wrong, despite its name",
    "p.py:wrong_c is right, despite its name",
  ]);
});
