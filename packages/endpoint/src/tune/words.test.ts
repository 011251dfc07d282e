import { expect, it } from "vitest";
import { tradeOffs } from "./words.js";

it.each([
  [[80, 85, 90, 80, 75, 80], [["decode", 1.25]]],
  [[80, 120, 70, 80, 110, 80], []],
])("frees a campaign from holding a speed only if it was worse beyond chance: %j", (rates, expected) => {
  const visit = (a: number, decode: number) => ({ phase: "confirm", setting: { a }, figures: { decode } });
  const visits = rates.flatMap((rate) => [visit(0, 100), visit(1, rate)]);
  expect(tradeOffs({ visits, baseline: { a: 0 }, leader: { a: 1 } })).toEqual(expected);
});
