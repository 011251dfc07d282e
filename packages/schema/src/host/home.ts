import { homedir } from "node:os";

// A path starts a word or follows a one-letter flag, and is not part of a web address.
const PATH_START = String.raw`(?=[/~]|[A-Za-z]:)(?:(?<![\w.~-])|(?<=(?:^|\s)-[A-Za-z]))(?<!https?:(?:/[^\s'"]*)?)`;
const USER = String.raw`[^\s/\\'"\x60:,;)]+`;
const HOMES = [
  String.raw`(?:(?<!/)[A-Za-z]:|(?:/[\w.-]+)*?)/(?:home|Users)/${USER}`,
  String.raw`[A-Za-z]:\\Users\\${USER}`,
  String.raw`/root(?![\w.-])`,
  String.raw`~[A-Za-z_][\w.-]*(?=/)`,
];
const ANY_HOME = new RegExp(`${PATH_START}(?:${HOMES.join("|")})`, "g");
const USER_OF_REMOVABLE_DRIVE = /(?<=(?<![\w.~-])(?:\/run)?\/media\/)[^\s/]+(?=\/)/g;

/** Text to publish, with `~` for any home folder, since that names its owner. This user's may lie anywhere. */
export function withoutHomes(text: string): string {
  const own = homedir()
    .replace(/\/$/, "")
    .replace(/[^\w/]/g, "\\$&");
  const withoutOwn = own === "" ? text : text.replace(new RegExp(String.raw`${PATH_START}${own}(?![\w.-])`, "g"), "~");
  return withoutOwn.replace(ANY_HOME, "~").replace(USER_OF_REMOVABLE_DRIVE, "user");
}
