import { expect, it } from "vitest";
import { dataRedactor, outputRedactor, publicFields, redactor } from "./redact.js";

const redact = dataRedactor(["cache", "4096", "hunter", "k3y$value", "QxTrbWmz", null]);

it.each([
  ["env: DB_PASS=cache HF_TOKEN=4096", "env: DB_PASS=[redacted] HF_TOKEN=[redacted]"],
  ["'api_key': ['k3y$value', 'hunter', 'cache']", "'api_key': ['[redacted]', '[redacted]', '[redacted]']"],
  ["--api-key hunter cache --port 1", "--api-key [redacted] [redacted] --port 1"],
  [
    "TOKEN=hunter GH_PAT=hunter api_key=SecretStr('hunter')",
    "TOKEN=[redacted] GH_PAT=[redacted] api_key=SecretStr('[redacted]')",
  ],
  ["it is QxTrbWmz", "it is [redacted]"],
  ["ak3y$values", "a[redacted]s"],
])("blanks the secrets in %s", (text, expected) => expect(redact(text)).toBe(expected));

it.each(["prompt cache is enabled, size limit: 4096 MiB", "n_tokens = 4096", '"token": 4096', "key cached"])(
  "leaves the data in %s",
  (text) => expect(redact(text)).toBe(text),
);

it("blanks a secret that JSON or a URL has escaped", () => {
  expect(redactor(['a"b/c d'])('{"key":"a\\"b/c d"} ?k=a%22b%2Fc%20d')).toBe('{"key":"[redacted]"} ?k=[redacted]');
});

it("blanks in a program's output the secrets that it inherited, and those that it found elsewhere", () => {
  const env = { WANDB_API_KEY: "0f3a9c77d2", https_proxy: "http://ann:pw1234@proxy:1", THREADS: "4096" };
  const printed = `0f3a9c77d2 via ann:pw1234, 4096 threads, hf_${"a1".repeat(17)}`;
  expect(outputRedactor(env)(printed)).toBe("[redacted] via [redacted], 4096 threads, [redacted]");
});

it("keeps all of a request's fields but their secrets", () => {
  const ordinary = { top_k: 1, stop: ["pass: no", 7], prompt_cache_key: "run-1", user: { token: "{env:T}" } };
  expect(publicFields({ ...ordinary, auth: { token: "hunter" }, api_keys: ["one1", "two2"] })).toEqual({
    ...ordinary,
    auth: { token: "[redacted]" },
    api_keys: ["[redacted]", "[redacted]"],
  });
});
