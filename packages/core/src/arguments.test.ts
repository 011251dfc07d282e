import { expect, it } from "vitest";
import { argument, checkArguments } from "./arguments.js";

const call = (dir, options) => () =>
  checkArguments("open", { dir: [argument.path, dir], options: [argument.options({ name: argument.text }), options] });

it("names the function, the argument and the cause", () => {
  expect(call("a", { name: undefined, signal: AbortSignal.abort() })).not.toThrow();
  expect(call(undefined)).toThrow(expect.objectContaining({ code: "bad_argument", message: "open: dir: is missing" }));
  expect(call("a", { nmae: "x" })).toThrow("did you mean `name`?");
  expect(call("a", { onProgress: 1 })).toThrow("options.onProgress: expected a function");
});
