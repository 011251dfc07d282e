import { expect, it } from "vitest";
import { overallVerdict } from "./gate.js";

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
