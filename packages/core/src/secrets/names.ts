const ALWAYS =
  /(?:(?:hf|api|auth|access|secret)_?(?:keys?|token)|secret|passw(?:or)?d|passphrase|credentials?|authorization)$|^hft$/;
// `PWD` alone is a folder.
const USUALLY = /(?:^|_)(?:key|token|pass|pat|pw|auth|cookie)$|_pwd$/;
const ORDINARY = [
  /(?:^|_)(?:type|cache|sort|routing|hash|lookup|public|pub|input|output|text|prompt)_key$/,
  /(?:^|_)(?:bos|eos|eot|pad|unk|sep|cls|mask|special|image|video|audio|think|reasoning|draft)_token$/,
  /(?:^|_)(?:per|stop|first|last|next|start|end|single|multi)_token$/,
  /(?:^|_)(?:single|one|two|multi|first|second|forward|fusion|grad|compile|custom|pre|post)_pass$/,
  // A switch, which takes no value.
  /^(?:no|enable|disable|use|skip)_/,
];
const SETTING = /^['"]?(?:\d{0,3}|true|false|on|off|yes|no|none|null|auto|empty)['"]?$/i;
const NUMBER = /^['"]?\d{1,9}['"]?$/;
const KEY_FILE = /\.(?:pem|crt|key|json)['"]?$/;

/** Whether a flag, variable, header or field holds a secret, going by its name. `FUSED_PASS=1` is only a setting. */
export function isSecret(name: string, value: string): boolean {
  const words = name
    .replace(/^-+/, "")
    .replace(/(?<=[a-z])(?=[A-Z])|-/g, "_")
    .toLowerCase();
  if (SETTING.test(value) || KEY_FILE.test(value)) return false;
  if (ALWAYS.test(words) || name === "--pwd") return true;
  // A count of tokens, as in SGLang's `--max-total-token 65536`.
  if (words.endsWith("_token") && NUMBER.test(value)) return false;
  return USUALLY.test(words) && !ORDINARY.some((pattern) => pattern.test(words));
}
