const ALWAYS =
  /(?:(?:hf|api|auth|access|secret|private|licen[cs]e)_?(?:keys?|token)|secret|passw(?:or)?d|passphrase|credentials?|authorization|bearer)$|^hft$/;
// `PWD` alone is a folder.
const USUALLY = /(?:^|_)(?:key|token|pass|pat|pw|auth|cookie)$|_pwd$/;
const PERHAPS = /key|token(?!s|iz)|secret|passw/;
const ORDINARY = [
  /(?:^|_)(?:type|cache|sort|routing|hash|lookup|public|pub|input|output|text|prompt)_key$/,
  /(?:^|_)(?:bos|eos|eot|pad|unk|sep|cls|mask|special|image|video|audio|think|reasoning|draft)_token$/,
  /(?:^|_)(?:per|stop|first|last|next|start|end|single|multi)_token$/,
  /(?:^|_)(?:single|one|two|multi|first|second|forward|fusion|grad|compile|custom|pre|post)_pass$/,
  // A switch, which takes no value.
  /^(?:no|enable|disable|use|skip)_/,
  // It says where a secret is.
  /_(?:env|var|name|file|path|dir)$/,
];
const SETTING = /^['"]?(?:\d{0,3}|true|false|on|off|yes|no|none|null|auto|empty)['"]?$/i;
const NUMBER = /^['"]?\d{1,9}['"]?$/;
const KEY_FILE = /\.(?:pem|crt|key|json)['"]?$/;
const RANDOM = /^['"]?(?=.*\d)(?=.*[a-z])(?=.*[a-z\d]{12})[\w+=-]{16,}['"]?$/i;

function wordsOf(name: string): string {
  return name
    .replace(/^-+|[_-]\d+$/g, "")
    .replace(/(?<=[a-z])(?=[A-Z])|[-.]/g, "_")
    .toLowerCase();
}

/** Whether a flag, variable, header or field holds a secret, going by its name. `FUSED_PASS=1` is only a setting. */
export function isSecret(name: string, value: string): boolean {
  const words = wordsOf(name);
  if (SETTING.test(value) || KEY_FILE.test(value)) return false;
  if (ALWAYS.test(words) || name === "--pwd") return true;
  // A count of tokens, as in SGLang's `--max-total-token 65536`.
  if (words.endsWith("_token") && NUMBER.test(value)) return false;
  const isSuspect = USUALLY.test(words) || (PERHAPS.test(words) && RANDOM.test(value));
  return isSuspect && !ORDINARY.some((pattern) => pattern.test(words));
}

/** The same for a name that its user chose freely, such as the tensor `key` or the check `auth`. */
export function isSurelySecret(name: string, value: string): boolean {
  const isOneWord = /^(?:(?:Basic|Bearer|Token) )?\w\S*$/.test(value);
  return isSecret(name, value) && (RANDOM.test(value) || (isOneWord && ALWAYS.test(wordsOf(name))));
}

/** What people write in place of a secret: `{env:KEY}`, `$KEY`, `<key>`, `***`, `EMPTY`. */
export function isPlaceholder(value: string): boolean {
  return /\{env:\w+\}|(?:^|:)(?:[$`]|[<{][\w -]+[>}]|\*+$|\.{3}|…)|^\[?redacted|^(?:empty|dummy|x+)$/i.test(value);
}
