import { expect, it } from "vitest";
import { checkTemplate, commandLineOf, fillServer } from "./template.js";

it.each([
  ["a b.gguf", ["s", "a b.gguf", "--x=a b.gguf"]],
  ["-fa on", ["s", "-fa", "on", "--x=-fa on"]],
  ["", ["s", "--x="]],
  ["$& {v}", ["s", "$& {v}", "--x=$& {v}"]],
])("puts the value %j in as text", (v, command) => {
  expect(fillServer({ command: ["s", "{v}", "--x={v}"], env: { A: "{v}" } }, { v })).toEqual({
    command,
    env: { A: v },
  });
});

it("takes neither a shell's variable nor JSON for a placeholder", () => {
  const script = `exec s $${"{HOME}"} --kw '{"a":1}' -n {n} --port {port}`;
  expect(() => checkTemplate({ command: ["sh", "-c", script] }, [{ n: 1 }])).not.toThrow();
});

it("writes a line that a shell reads back", () => {
  const server = {
    command: ["s", "--port", "{port}", "-m", "~/a b", "--key", "{env:KEY}", ""],
    env: { HOST: "h:{port}" },
  };
  expect(commandLineOf(server)).toBe(`HOST=h:8080 s -m ~/'a b' --key "$KEY" ''`);
});
