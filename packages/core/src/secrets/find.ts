import { argument, checkArguments } from "../arguments.js";
import { isSecret } from "./names.js";
import { isScriptFlag } from "./words.js";

export interface Secret {
  /** Without its quotes. */
  readonly value: string;
  /** A shape, such as a key's prefix, gives a secret away in prose too. A name does so only in a command. */
  readonly knownBy: "name" | "shape";
}

type Replace = (secret: Secret) => string;

/** A command, as a list of words or as a shell reads it, with each secret replaced. The rest stays as it was written. */
export function replaceSecrets(command: string, replace: Replace): string;
export function replaceSecrets(command: readonly string[], replace: Replace): string[];
export function replaceSecrets(command: string | readonly string[], replace: Replace): string | string[] {
  checkArguments("replaceSecrets", {
    command: [argument.text.or(argument.words), command],
    replace: [argument.callback, replace],
  });
  if (typeof command === "string") return inScript(command, replace);
  return inWords(command, replace, (word) => inScript(word, replace));
}

export function secretsIn(command: string | readonly string[]): Secret[] {
  const found: Secret[] = [];
  replaceSecrets(typeof command === "string" ? ["-c", command] : command, (secret) => {
    found.push(secret);
    return secret.value;
  });
  return found;
}

const QUOTED = /^(['"])(.+)\1$/s;
const unquoted = (word: string): string => word.replace(QUOTED, "$2");

function replaced(written: string, knownBy: Secret["knownBy"], replace: Replace): string {
  const value = unquoted(written);
  const replacement = replace({ value, knownBy });
  return replacement === value ? written : replacement;
}

const ASSIGNMENT = /^((?:--env=|-e(?=[A-Z]))?([\w-]+)=)(.+)$/s;
const BARE_WORD = /^\w[\w.+/=-]{5,}$/;

/** Replaces the values of secret flags and variables. Each other word goes through `otherwise`. */
function inWords(words: readonly string[], replace: Replace, otherwise: (word: string) => string): string[] {
  let isKeyList = false;
  return words.map((word, at) => {
    const flag = unquoted(words[at - 1] ?? "");
    // vLLM takes several keys after the one flag.
    isKeyList = (isKeyList || flag === "--api-key") && BARE_WORD.test(unquoted(word));
    const isValue = flag.startsWith("-") && !/^(?:--|-[a-z]{1,4}$|[;&|])/.test(word) && isSecret(flag, word);
    if (isValue || isKeyList) return replaced(word, "name", replace);

    const [, start, name = "", value = ""] = (isScriptFlag(flag) ? null : ASSIGNMENT.exec(word)) ?? [];
    if (start === undefined) return otherwise(word);
    return start + (isSecret(name, value) ? replaced(value, "name", replace) : otherwise(value));
  });
}

// A word as a shell sees it, quotes included.
const SHELL_WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|])+|[;&|]+/gs;
const MOST_NESTED_QUOTES = 4;

function inScript(script: string, replace: Replace): string {
  const inShellWords = (text: string, depth: number): string => {
    // What is quoted may be a command too, such as the script of `sh -c`.
    const inQuotes = (word: string): string =>
      depth < MOST_NESTED_QUOTES
        ? word.replace(QUOTED, (_all, mark, inner) => mark + inShellWords(inner, depth + 1) + mark)
        : word;
    const words = inWords(text.match(SHELL_WORD) ?? [], replace, inQuotes).values();
    return text.replace(SHELL_WORD, () => words.next().value ?? "");
  };
  return insideWords(inShellWords(script, 0), replace);
}

// Each gives what leads up to a value, its name, and the value: in JSON, in a header and in a query.
const NAMED_VALUES = [
  /("([\w-]+)"\s*:\s*")([^"]+)/g,
  /((?<=^|['"])([\w-]+):(?!\/\/) *(?:(?:Basic|Bearer|Token) )?)([^\s'"]+)/gi,
  /([?&]([\w-]+)=)([^\s&;'"]+)/g,
];
const AFTER_A_LABEL = [
  /(?<=\bBearer |[?&](?:sig|(?:[\w-]{1,12}-)?signature)=)[^\s&'"]+/gi,
  // `user:password@host`, as a proxy is written. An image's digest is no host.
  /(?<![^\s='"])(?!mailto:)[\w.-]+:(?!\/\/)[^\s/'"]{1,256}(?=@(?!sha256:))/g,
  /(?<=\bcurl\b.{0,200}\s(?:-u|--user)[ =]['"]?)[^\s'"]+/g,
];
const SHAPES = [
  /\bbhk_[0-9a-f]{40}|\bhf_[A-Za-z0-9]{30,}|\bgh[pousr]_\w{30,}|\bgithub_pat_\w{30,}|(?<![\w-])(?:sk|nvapi)-[\w-]{20,}/g,
  /(?<![\w-])(?:(?:glpat|xox[abp]|xai)-[\w-]{20,}|gsk_\w{30,}|AKIA[A-Z\d]{16}\b|AIza[\w-]{35}|eyJ[\w-]{10,}\.eyJ[\w-]+\.[\w-]+)/g,
  // A password in any URL, and in a web address also a user alone, since that is where a token goes.
  /(?<=:\/\/)[^\s/:'"]*:[^\s/'"]+(?=@(?!sha256:))|(?<=https?:\/\/)[^\s/'"]+(?=@)/gi,
];

function insideWords(text: string, replace: Replace): string {
  const named = (all: string, start: string, name: string, value: string): string =>
    isSecret(name, value) ? start + replaced(value, "name", replace) : all;
  let rest = text;
  for (const pattern of NAMED_VALUES) rest = rest.replace(pattern, named);
  for (const pattern of AFTER_A_LABEL) rest = rest.replace(pattern, (value) => replaced(value, "name", replace));
  return replaceShapes(rest, replace);
}

/** Any text, with each secret replaced that its shape gives away. */
export function replaceShapes(text: string, replace: Replace): string {
  return SHAPES.reduce((rest, shape) => rest.replace(shape, (value) => replaced(value, "shape", replace)), text);
}
