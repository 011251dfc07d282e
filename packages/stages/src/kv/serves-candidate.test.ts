import { expect, it } from "vitest";
import { servesCandidate } from "./serves-candidate.js";

/** Each model's name stands for its hash. */
function server(text) {
  const models = text.match(/\w+\.gguf/g);
  return { server: { command: text.split(" ") }, files: Object.fromEntries(models.map((name) => [name, name])) };
}

it.each([
  ["s -m a.gguf", "s -m b.gguf --alias b", "s --model b.gguf --cache-ram 256", true],
  ["s -m a.gguf", "s -m b.gguf --metrics", "s -m a.gguf --metrics", false],
  ["s -m a.gguf --threads 1", "s -m a.gguf --threads 2", "s -m a.gguf --threads 2", true],
  ["s -m a.gguf --threads 1", "s -m a.gguf --threads 2", "s -m a.gguf --threads 1 --parallel 2", false],
  ["s -m a.gguf --eager", "s -m a.gguf", "s -m a.gguf --cache-ram 256", true],
  ["s -m a.gguf --eager", "s -m a.gguf", "s -m a.gguf --eager", false],
  ["s -m a.gguf --eager", "s -m a.gguf", "s -m other.gguf", false],
  ["s -m a.gguf --port 1", "s -m a.gguf --port 2", "s -m a.gguf --port 2", false],
])("between `%s` and `%s`, is `%s` the candidate: %s", (control, candidate, own, expected) => {
  expect(servesCandidate(server(own), { control: server(control), candidate: server(candidate) })).toBe(expected);
});
