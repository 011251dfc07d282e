import { expect, it } from "vitest";
import { parseServer } from "./command.js";

it.each([
  ["localhost:8000/v1", { url: "http://localhost:8000" }],
  ["llama-server -m '/my dir/a.gguf'", { command: ["llama-server", "-m", "/my dir/a.gguf", "--port", "{port}"] }],
  ["A=1 ./serve --port=9000", { command: ["./serve", "--port=9000"], env: { A: "1" }, url: "http://127.0.0.1:9000" }],
  [
    "vllm serve \\\n m --api-key $KEY",
    { command: ["vllm", "serve", "m", "--api-key", "{env:KEY}", "--port", "{port}"] },
  ],
  ["ollama serve", { command: ["ollama", "serve"], env: { OLLAMA_HOST: "127.0.0.1:{port}" } }],
  ["sh -c 'cd $D && run {port}'", { command: ["sh", "-c", "cd $D && run {port}"] }],
  [
    "docker run -p 9:80 i --port 80",
    { command: "docker run -p 9:80 i --port 80".split(" "), url: "http://127.0.0.1:9" },
  ],
])("reads the server %s", (line, spec) => expect(parseServer(line)).toEqual(spec));

it.each([
  ["", /needs a URL, or a command/],
  ["8080", /a port alone/],
  ["./serve -m a", /write \{port\}/],
  ["llama-server -m 'a", /quote is not closed/],
  ["cd x && llama-server", /needs a shell/],
])("refuses the server `%s`", (line, message) => expect(() => parseServer(line)).toThrow(message));
