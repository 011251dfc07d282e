import { labelled } from "../input/cells.js";
import { ignoreLine, type Parsed, type Reader, unrecognisedLines } from "../reader.js";
import { type Entry, Fields } from "../values/fields.js";
import { text } from "../values/values.js";

/** `--version`. In 2.0 the build date and id are constants. */
export interface Version extends Parsed<"version"> {
  /** Three parts, such as `1.2.39`. */
  readonly version: string;
  /** Such as `20240906`. */
  readonly buildDate: string | null;
  readonly buildId: string | null;
  /** As printed, with its date. */
  readonly serviceVersion: string | null;
  readonly serviceBuildId: string | null;
  readonly levelZeroVersion: string | null;
}

export const versionReader: Reader<Version> = {
  kind: "version",
  text: {
    heading: "CLI:",
    matches: ({ flat }) => /^(?:xpu-smi ?)?CLI:$|^Build ID: /.test(flat),
    read(lines, context) {
      const entries: Entry[] = [];
      let inService = false;
      for (const line of lines) {
        const [label, value] = labelled(line.flat) ?? [];
        if (label === undefined || value === undefined) ignoreLine(line, context);
        else if (value === "" && /CLI$|^Service$/.test(label)) inService = label === "Service";
        else entries.push([inService && /^(?:Version|Build ID)$/.test(label) ? `Service ${label}` : label, value]);
      }
      const fields = new Fields(entries);
      const parts = /^v?(\d+\.\d+\.\d+)(?:\.(\d+))?/.exec(fields.take(text, "Version") ?? "");
      if (parts === null) {
        throw unrecognisedLines("version", "Version: 1.2.3", lines);
      }
      return {
        version: parts[1] as string,
        buildDate: parts[2] ?? null,
        buildId: fields.take(text, "Build ID"),
        serviceVersion: fields.take(text, "Service Version"),
        serviceBuildId: fields.take(text, "Service Build ID"),
        levelZeroVersion: fields.take(text, "Level Zero Version"),
        extra: fields.rest(),
      };
    },
  },
};
