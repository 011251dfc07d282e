import { startsJson } from "./input/json.js";
import type { Line } from "./input/lines.js";
import type { AnyReader } from "./reader.js";

// The first line of each table. Several commands share some of them, so it takes a later line to tell whose it is.
const TITLES = [
  /^Device ID(?:,|\s+(?:\d+|Device Information|Topology Information)$)/,
  /^(?:Metric|Component|Property)\s+(?:Value|Details|Status)$/,
  /^(?:PID\s+Command\s|Device Type\s+Device ID|CLI:$|Intel XPU-SMI v|Timestamp, ?DeviceId|index,|GPU 0: )/,
  /^GPU ?\d+\/\d+.*CPU Affinity$/,
];

/** Parts the answers of different commands that a script printed with no prompt between them. */
export function splitAnswers(lines: Line[], readers: readonly AnyReader[]): Line[][] {
  const blocks: Line[][] = [];
  for (const line of lines) {
    if (blocks.length === 0 || TITLES.some((title) => title.test(line.flat))) blocks.push([]);
    blocks.at(-1)?.push(line);
  }
  if (blocks.length === 1) return blocks;

  const answers: Line[][][] = [];
  let leadIn: Line[][] = [];
  let lastKind: string | undefined;
  for (const block of blocks) {
    leadIn.push(block);
    const kind = kindOf(block, readers);
    if (kind === undefined) continue;
    if (kind !== lastKind) answers.push([]);
    answers.at(-1)?.push(leadIn.flat());
    [leadIn, lastKind] = [[], kind];
  }
  return [...answers, leadIn].map((answer) => answer.flat()).filter((answer) => answer.length > 0);
}

function kindOf(block: Line[], readers: readonly AnyReader[]): string | undefined {
  for (const line of block) {
    const kind = startsJson(line) ? "json" : readers.find(({ text }) => text.matches(line))?.kind;
    if (kind !== undefined) return kind;
  }
  return undefined;
}
