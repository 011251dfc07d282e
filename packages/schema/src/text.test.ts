import { expect, it } from "vitest";
import { visibleText } from "./text.js";

it("spells out what could hide or reorder text, and keeps the rest", () => {
  expect(visibleText("é\r\nb\u001b[2K\r\u202Ec")).toBe("é b\\u001b[2K\\u000d\\u202ec");
});
