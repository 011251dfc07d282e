import { expect, it } from "vitest";
import { candidateWarnings, unhashedWarnings } from "./declaration.js";

const arm = (server, more = {}) => ({
  server: { command: ["s"], ...server },
  files: { "m.gguf": "" },
  libraries: {},
  ...more,
});

it.each([
  [arm({ command: ["s", "--port", "81"], url: "localhost:81/v1" }), []],
  [arm({}), ["just as the control"]],
  [arm({ command: ["s", "--port=81"], url: "localhost:82" }), ["port 81, but its `url` has 82"]],
  [arm({ stop: ["x"] }, { libraries: { "a.so": "" } }), ["may hide its `libraries`"]],
  [arm({ env: { PYTHONPATH: "patched" }, files: ["m.gguf"] }), ["candidate's PYTHONPATH is not hashed"]],
  [arm({ env: { PYTHONPATH: "patched" }, files: ["patched"] }, { files: { "m.gguf": "", "patched/a.py": "" } }), []],
  [arm({}, { files: {} }), ["no model file of the candidate"]],
])("warns of a doubtful candidate (%#)", (candidate, words) => {
  const plan = { control: arm({}), candidate };
  expect([...candidateWarnings(plan), ...unhashedWarnings(plan)]).toEqual(
    words.map((each) => expect.stringContaining(each)),
  );
});
