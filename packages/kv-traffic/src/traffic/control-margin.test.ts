import { expect, it } from "vitest";
import { controlMargin } from "./control-margin.js";

const top_logprobs = [
  { token: "a", logprob: -0.5 },
  { token: "b", logprob: -0.625 },
];
const answer = (text: string) => [...text].map((token) => ({ token, logprob: -0.5, top_logprobs }));

it("measures the control's preference at the first token that differs", () => {
  expect(controlMargin(answer("aaa"), answer("abz"))).toBe(0.125);
});

it.each([
  ["the same answer", answer("aaa")],
  ["a token that the control did not list", answer("aza")],
  ["an answer that ends early", answer("a")],
  ["a server that gives no probabilities", []],
])("has no margin for %s", (_name, branch) => {
  expect(controlMargin(answer("aaa"), branch)).toBeNull();
});
