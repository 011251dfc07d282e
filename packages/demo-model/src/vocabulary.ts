import { RANDOM_WEIGHTS_MARK } from "@lanegate/schema";
import type { GgufValue } from "./gguf.js";

const KIND = { normal: 1, unknown: 2, control: 3, byte: 6 } as const;
const SPACE = "▁";
const END_OF_TURN = "<|im_end|>";

const byteToken = (byte: number): string => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`;

/** One token a byte, so that a prompt's length is known and an answer tokenizes back to what was generated. */
export const TOKENS: readonly { readonly text: string; readonly kind: number; readonly spoken: boolean }[] = [
  { text: "<unk>", kind: KIND.unknown, spoken: false },
  ...["<s>", END_OF_TURN, "<|im_start|>"].map((text) => ({ text, kind: KIND.control, spoken: false })),
  { text: SPACE, kind: KIND.normal, spoken: false },
  ...Array.from({ length: 256 }, (_, byte) => ({
    text: byteToken(byte),
    kind: KIND.byte,
    // Letters only: chat parsers trim and hold back white space, and other bytes may not be UTF-8.
    spoken: /[A-Za-z]/.test(String.fromCharCode(byte)),
  })),
];

const CHAT_TEMPLATE = [
  `{# ${RANDOM_WEIGHTS_MARK} #}`,
  "{% for message in messages %}",
  `{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '${END_OF_TURN}\\n' }}`,
  "{% endfor %}",
  "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}",
].join("");

const idOf = (text: string): GgufValue => ({ u32: TOKENS.findIndex((token) => token.text === text) });

export const TOKENIZER_METADATA: Readonly<Record<string, GgufValue>> = {
  "tokenizer.ggml.model": "llama",
  "tokenizer.ggml.tokens": { strings: TOKENS.map(({ text }) => text) },
  "tokenizer.ggml.token_type": { i32s: TOKENS.map(({ kind }) => kind) },
  "tokenizer.ggml.unknown_token_id": idOf("<unk>"),
  "tokenizer.ggml.bos_token_id": idOf("<s>"),
  "tokenizer.ggml.eos_token_id": idOf(END_OF_TURN),
  "tokenizer.ggml.add_bos_token": false,
  "tokenizer.ggml.add_space_prefix": false,
  "tokenizer.chat_template": CHAT_TEMPLATE,
};
