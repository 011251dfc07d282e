import { closeSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import { makeFolder } from "@lanegate/host";

interface ServerLog {
  follow(stream: Readable | null): void;
  /** The last lines, for an error message. */
  tail(): string;
  close(): void;
}

const TAIL_CHARACTERS = 4000;
const TAIL_LINES = 12;
const MAX_LINE_CHARACTERS = 1 << 20;

/** Appends a server's output to a file as it comes, in whole lines, so that no secret is split past `redact`. */
export function openServerLog(path: string | undefined, redact: (text: string) => string): ServerLog {
  if (path !== undefined) makeFolder(dirname(path));
  let file = path === undefined ? null : openSync(path, "a");
  let recent = "";
  const flushes: (() => void)[] = [];

  const write = (raw: string): void => {
    const text = redact(raw);
    recent = (recent + text).slice(-TAIL_CHARACTERS);
    try {
      if (file !== null && text !== "") writeFileSync(file, text);
    } catch {
      // A full disk must not throw out of a stream's listener. The next write of evidence reports it.
    }
  };
  return {
    follow(stream) {
      let partial = "";
      flushes.push(() => write(partial));
      stream?.setEncoding("utf8").on("data", (text: string) => {
        partial += text;
        const lineEnd = Math.max(partial.lastIndexOf("\n"), partial.lastIndexOf("\r")) + 1;
        const end = partial.length > MAX_LINE_CHARACTERS ? partial.length : lineEnd;
        write(partial.slice(0, end));
        partial = partial.slice(end);
      });
    },
    tail: () =>
      recent
        .trim()
        .split(/[\r\n]+/)
        .slice(-TAIL_LINES)
        .join("\n"),
    close() {
      for (const flush of flushes.splice(0)) flush();
      if (file !== null) closeSync(file);
      file = null;
    },
  };
}
