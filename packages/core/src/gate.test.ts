import { expect, it } from "vitest";
import { mergeCardGates, overallVerdict } from "./gate.js";

const gate = (verdict, mandatory = true) => ({
  id: "g",
  verdict,
  mandatory,
  observed: null,
  threshold: null,
  reason: "",
});

it.each([
  [[gate("pass"), gate("fail", false), gate("unknown", false)], "pass"],
  [[gate("pass"), gate("unknown")], "unknown"],
  [[gate("unknown"), gate("fail")], "fail"],
  [[gate("pass", false)], "unknown"],
])("takes the overall verdict from the mandatory gates (%#)", (gates, verdict) => {
  expect(overallVerdict(gates)).toBe(verdict);
});

it("merges the cards that found the same, and no others", () => {
  const gates = [
    ["quiet@0", "pass", 0],
    ["wins@0", "pass", 31],
    ["quiet@1", "fail", 0],
    ["wins@1", "pass", 30],
    ["quiet@2", "pass", 0],
    ["wins@2", "pass", 31],
    ["cards_agree", "pass", 0],
  ].map(([id, verdict, observed]) => ({ ...gate(verdict), id, observed }));
  expect(mergeCardGates(gates).map(({ id, verdict }) => `${verdict} ${id}`)).toEqual([
    "pass quiet@0,2",
    "fail quiet@1",
    "pass wins@0,2",
    "pass wins@1",
    "pass cards_agree",
  ]);
});
