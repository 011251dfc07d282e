import { homedir } from "node:os";
import { argument, checkArguments } from "@lanegate/core";

const WEB_ADDRESS = String.raw`https?://[^\s'"]*`;
// A path starts a word or follows a one-letter flag.
const PATH_START = String.raw`(?=[/~]|[A-Za-z]:)(?:(?<![\w.~-])|(?<=(?:^|\s)-[A-Za-z]))`;
const USER = String.raw`[^\s/\\'"\x60:,;)]+`;
const HOMES = [
  String.raw`(?:(?<!/)[A-Za-z]:|(?:/[\w.-]+)*?)/(?:home|Users)/${USER}`,
  String.raw`[A-Za-z]:\\Users\\${USER}`,
  String.raw`/root(?![\w.-])`,
  String.raw`~[A-Za-z_][\w.-]*(?=/)`,
];
const USER_OF_REMOVABLE_DRIVE = /(?<=(?<![\w.~-])(?:\/run)?\/media\/)[^\s/]+(?=\/)/g;

/** Text to publish, with `~` for any home folder, since that names its owner. This user's may lie anywhere. */
export function withoutHomes(text: string): string {
  checkArguments("withoutHomes", { text: [argument.text, text] });
  const own = homedir()
    .replace(/\/$/, "")
    .replace(/[^\w/]/g, "\\$&");
  const homes = own === "" ? HOMES : [String.raw`${own}(?![\w.-])`, ...HOMES];
  return text
    .replace(new RegExp(`(${WEB_ADDRESS})|${PATH_START}(?:${homes.join("|")})`, "g"), (_all, address) => address ?? "~")
    .replace(USER_OF_REMOVABLE_DRIVE, "user");
}
