import { expect, it } from "vitest";
import { counted, visibleText } from "./text.js";

it("spells out what could hide or reorder text, and keeps the rest", () => {
  expect(visibleText("é\r\nb\u001b[2K\r\u202Ec")).toBe("é b\\u001b[2K\\u000d\\u202ec");
});

it.each([
  [0, "0 branches"],
  [1, "1 branch"],
  [999, "999 branches"],
  [1_234_567, "1,234,567 branches"],
])("counts %i", (count, text) => expect(counted(count, "branch", "branches")).toBe(text));
