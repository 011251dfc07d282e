import { expect, it } from "vitest";
import { formatPath } from "../document/faults.js";
import { secretFaults } from "./refuse.js";

const KEY = "sk-MadeUpForThisTest0123456789";

it.each([
  [{ endpoint: { extra_body: { api_key: "hunter" } } }, "endpoint.extra_body.api_key"],
  [{ kv: { extra_body: { meta: [{ Authorization: "Bearer abc" }] } } }, "kv.extra_body.meta[0].Authorization"],
  [{ kv: { extra_body: { user: KEY } } }, "kv.extra_body.user"],
  [{ kv: { metrics_urls: ["http://ann:pw@host/metrics"] } }, "kv.metrics_urls[0]"],
  [{ kv: { metrics_urls: ["http://host/metrics?token=abc12345"] } }, "kv.metrics_urls[0]"],
  [{ kernel: { candidate: { env: { DB_PASS: "hunter" } } } }, "kernel.candidate.env.DB_PASS"],
  [{ kernel: { candidate: { env: { API_KEY_2: 123456 } } } }, "kernel.candidate.env.API_KEY_2"],
  [{ kernel: { candidate: { env: { KEY_MATERIAL: "f00dfeed0123456789" } } } }, "kernel.candidate.env.KEY_MATERIAL"],
  [{ kernel: { candidate: { env: { ARGS: "--api-key hunter" } } } }, "kernel.candidate.env.ARGS"],
  [{ kernel: { candidate: { flags: ["-O2", "-DAPI_KEY=abc12345"] } } }, "kernel.candidate.flags[1]"],
  [{ kernel: { candidate: { defines: { LICENSE_KEY: "hunter" } } } }, "kernel.candidate.defines.LICENSE_KEY"],
  [{ mine: { command: ["s", "--api-key", "hunter"] } }, "mine.command[2]"],
  [{ mine: { password: "hunter" } }, "mine.password"],
  [{ mine: { words: ["--token", `hf_${"a".repeat(34)}`] } }, "mine.words[1]"],
  [{ lane: `try ${KEY}` }, "lane"],
])("finds the secret in %j", (value, path) => {
  expect(secretFaults(value).map((fault) => formatPath(fault.path))).toEqual([path]);
});

it.each([
  { inputs: { key: "bfloat16", token: "float8_e4m3fn" }, sizes: { key: 4096, token: [1024, 2048] } },
  { checks: { auth: "pytest -q", secret: "gitleaks detect", credentials: "./check.sh" } },
  { server: { api_key_env: "my0server0key0variable", env: { HF_TOKEN: "{env:HF_TOKEN}", FUSED_PASS: 1 } } },
  { extra_body: { api_key: "{env:KEY}", prompt_cache_key: "a0123456789abcdef0", stop_token_ids: [128009] } },
  { command: ["sh", "-c", 's --api-key "$KEY" --tokenizer 0123456789abcdef0123'] },
])("finds none in %j", (value) => expect(secretFaults(value)).toEqual([]));
