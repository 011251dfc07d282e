import { expect, it } from "vitest";
import { servesCandidate } from "./serves-candidate.js";

const server = (text) => ({ command: text.split(" ") });

it.each([
  ["s -m a --port 1", "s -m b --port 2", "s -m b --port 3 --cache-ram 256", true],
  ["s -m a", "s -m b", "s -m a --cache-ram 256", false],
  ["s --threads 1", "s --threads 2", "s --threads 1 --parallel 2", false],
  ["s --eager", "s", "s --cache-ram 256", true],
  ["s --eager", "s", "s --eager", false],
  ["s", "s", "s", false],
])("between `%s` and `%s`, is `%s` the candidate: %s", (control, candidate, own, expected) => {
  const endpoint = { control: server(control), candidate: server(candidate) };
  expect(servesCandidate({ endpoint, kv: { server: server(own) } })).toBe(expected);
});
