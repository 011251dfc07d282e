import type { Path } from "../document/source.js";
import { replaceSecrets, type Secret } from "./find.js";
import { isPlaceholder, isSecret, isSurelySecret } from "./names.js";

type Replace = (secret: string, path: Path) => string;

/** Under these keys, names are a program's own, and so mean what they say. */
const NAMED_BY_A_PROGRAM = ["command", "env", "headers", "extra_body"];
// Test commands say `--pass canonicalize` and `grep 'PASS: exact'`, so in free text the value must look like a key too.
const KEY_LIKE = /^['"]?(?:(?:hf_|sk-)\w|(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{8})/i;

/** A copy of any JSON value, with each secret replaced that is spelled out and not only referred to. */
export function replaceSpelledSecrets(root: unknown, holder: string, replace: Replace): unknown {
  const visit = (value: unknown, path: Path): unknown => {
    const keys = [holder, ...path].filter((step) => typeof step === "string");
    const isCommand = keys.at(-1) === "command" || keys.at(-2) === "env";
    const inText = ({ value: secret, knownBy }: Secret, at: Path): string =>
      !isPlaceholder(secret) && (isCommand || knownBy === "shape" || KEY_LIKE.test(secret))
        ? replace(secret, at)
        : secret;

    if (typeof value === "string" || typeof value === "number") {
      const namesSecret = keys.slice(0, -1).some((key) => NAMED_BY_A_PROGRAM.includes(key)) ? isSecret : isSurelySecret;
      if (namesSecret(keys.at(-1) ?? "", `${value}`) && !isPlaceholder(`${value}`)) return replace(`${value}`, path);
      return typeof value === "string" ? replaceSecrets(value, (secret) => inText(secret, path)) : value;
    }
    if (Array.isArray(value)) {
      // A flag and its value are two items. Blanking shows which item holds the secret.
      const words = value.map((item) => (typeof item === "object" ? "" : `${item}`));
      const blanked = replaceSecrets(words, () => "");
      return value.map((item, at) => {
        const isFlagValue = words[at] !== "" && blanked[at] === "";
        return isFlagValue ? inText({ value: `${item}`, knownBy: "name" }, [...path, at]) : visit(item, [...path, at]);
      });
    }
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, [...path, key])]));
  };
  return visit(root, []);
}
