import { expect, it } from "vitest";
import { dataRedactor } from "./redact.js";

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
