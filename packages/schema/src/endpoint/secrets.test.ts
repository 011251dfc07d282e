import { commandWords, replaceSecrets, secretsIn } from "@lanegate/core";
import fc from "fast-check";
import { expect, it } from "vitest";
import { serverSchema } from "./server.js";

const hide = () => "#";

it.each([
  ["s --key hunter2 --use-auth-token hunter2 -m m", "s --key # --use-auth-token # -m m"],
  ["s --wandb-token=hunter2 --db-pass 'hunter 2' --pwd hunter2", "s --wandb-token=# --db-pass # --pwd #"],
  ["PASS=hunter2 KEY=hunter2 PGPASSWORD=hunter2 MYSQL_PWD=hunter2 s", "PASS=# KEY=# PGPASSWORD=# MYSQL_PWD=# s"],
  ["ARGS='--key hunter2 -t 1' s", "ARGS='--key # -t 1' s"],
  [`s '{"accessToken": "hunter2"}'`, `s '{"accessToken": "#"}'`],
  ["s redis://:hunter2@host:1/0 https://ann:hun@ter2@host/m", "s redis://#@host:1/0 https://#@host/m"],
  ["http_proxy=ann:hunter2@proxy:1 s", "http_proxy=#@proxy:1 s"],
  ["s 'https://host/m?sig=hunter2&X-Amz-Signature=hunter2&a=b'", "s 'https://host/m?sig=#&X-Amz-Signature=#&a=b'"],
  ["s --api-token 123456 --db-pass 123456", "s --api-token # --db-pass #"],
  ["curl -u ann:hunter2 https://host/m", "curl -u # https://host/m"],
])("finds the secrets in %s", (command, expected) => {
  expect(replaceSecrets(command, hide)).toBe(expected);
  expect(replaceSecrets(["sh", "-c", command], hide)).toEqual(["sh", "-c", expected]);
});

it.each([
  "PWD=/srv/lab OLDPWD=/srv FUSED_PASS=1 SORT_BY_KEY=true s",
  "s --cache-type-key q8_0 --bos-token 128000 --ssl-key-file k.pem --api-key-file keys.txt",
  "s --max-total-token 65536 --max_num_token=8192 --api-key EMPTY --ssl-key k.pem",
  "GOOGLE_APPLICATION_CREDENTIALS=/etc/gcs.json MAX_TOKEN=4096 s",
  `s '{"post_grad_custom_post_pass": "fuse", "reasoning_token": "<think>", "hash_key": "sha256"}'`,
  "s --no-auth m.gguf --enable-fusion-pass m.gguf --auth -m m.gguf",
  "s --override-kv tokenizer.ggml.add_bos_token=bool:false",
  "docker run -u 1000:100000 --user ubuntu:ubuntu img:tag@sha256:abc ssh://git@host/repo hf://org/model@main",
])("leaves %s alone", (command) => expect(secretsIn(command)).toEqual([]));

it("refuses a secret in a server's stop command", () => {
  const server = { command: ["s", "{port}"], stop: ["curl", "-H", "Authorization: Bearer abcdefgh123"] };
  expect(serverSchema.safeParse(server).error?.issues.map(({ path }) => path)).toEqual([["stop", 2]]);
});

const piece = fc.constantFrom(..." |'|\"|\\|=|:|@|;|&|\n|-c|--key|PASS|https://|?|a".split("|"));
const noise = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(""));

it("changes nothing but the secrets, in any text", () => {
  const property = fc.property(noise, fc.array(noise), (text, words) => {
    expect(replaceSecrets(text, ({ value }) => value)).toBe(text);
    expect(replaceSecrets(words, ({ value }) => value)).toEqual(words);
    expect(replaceSecrets([...words, "-t", "--key", "hunter2"], hide).join()).not.toContain("hunter2");
  });
  fc.assert(property, { seed: 10 });
});

it("splits a script into the words that were quoted for it", () => {
  const word = fc.stringMatching(/^[a-z ;&|"<>]+$/);
  const property = fc.property(fc.array(word), (words) => {
    const script = words.map((each) => `'${each}'`).join(" ");
    expect(commandWords(["sh", "-c", script])).toEqual(["sh", "-c", ...words]);
  });
  fc.assert(property, { seed: 10 });
});
