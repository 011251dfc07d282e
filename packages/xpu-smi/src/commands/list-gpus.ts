import { ignoreLine, type Parsed, type Reader } from "../reader.js";
import { text } from "../values/values.js";

/** `--list-gpus`. The UUID is given without its `GPU-`, as `discovery` prints it. */
export interface ListGpus extends Parsed<"list-gpus"> {
  readonly devices: { readonly deviceId: number; readonly name: string | null; readonly uuid: string | null }[];
}

const ROW = /^GPU (\d{1,9}):(.{0,200})\(UUID: (?:GPU-)?([^()]{0,64})\)$/;

export const listGpusReader: Reader<ListGpus> = {
  kind: "list-gpus",
  text: {
    heading: "GPU 0: name (UUID: GPU-…)",
    matches: ({ flat }) => ROW.test(flat),
    read: (lines, context) => ({
      devices: lines.flatMap((line) => {
        const row = ROW.exec(line.flat);
        if (row) return { deviceId: Number(row[1]), name: text(row[2]), uuid: text(row[3]) };
        ignoreLine(line, context);
        return [];
      }),
    }),
  },
};
