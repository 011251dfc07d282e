import { type Comparison, changeRows } from "@lanegate/endpoint";
import { colors } from "../../terminal/colors.js";
import { gateTable, warningLine } from "../../terminal/gates.js";
import { plain, table } from "../../terminal/text.js";

const SHOWN_DIVERGENCES = 2;
const PAINT = {
  faster: colors.green,
  better: colors.green,
  "no worse": String,
  slower: colors.red,
  worse: colors.red,
  "cannot tell": colors.yellow,
};

/** All that follows the verdict's line. */
export function comparisonText(comparison: Comparison): string {
  const { gates, changes, warnings, advice, observations } = comparison;
  // The figures' own gates are in the tables above them.
  const others = gates.filter(({ id }) => !changes.some(({ metric }) => metric.replace("-", "_") === id));
  const log = observations.failure?.message.split("\n").slice(1) ?? [];
  return [
    differencesText(comparison),
    ...changeRows(changes).map(({ load, rows }) => {
      const cells = rows.map(({ title, control, candidate, change, interval, answer }) => [
        title,
        control,
        candidate,
        change,
        interval,
        PAINT[answer](answer),
      ]);
      const head = ["", "control", "candidate", "change", "98% interval", ""].map((name) => colors.dim(name));
      return `${colors.bold(load)}\n${table([head, ...cells], [1, 2, 3])}`;
    }),
    log.length > 0 ? plain(log.join("\n"), { keepLines: true }) : gateTable(others),
    divergencesText(comparison),
    [...warnings.map(warningLine), ...(advice === null ? [] : [asFlags(advice)])].join("\n"),
  ]
    .filter((part) => part !== "")
    .join("\n\n");
}

function asFlags(advice: string): string {
  return advice.replace(/`(\w+)`/g, (_all, key: string) => `--${key.replace("_", "-")}`);
}

function differencesText({ differences }: Comparison): string {
  const shown = (value: string | null): string => (value === null ? colors.dim("not given") : plain(value || "given"));
  return table(
    differences.map(({ setting, control, candidate }) => [plain(setting), shown(control), "→", shown(candidate)]),
  );
}

function divergencesText({ quality }: Comparison): string {
  const quoted = (text: string): string => plain(JSON.stringify(text));
  const shown = (quality?.divergences ?? []).slice(0, SHOWN_DIVERGENCES).map(({ id, shared, control, candidate }) => {
    const rows = [
      ["control", quoted(control)],
      ["candidate", quoted(candidate)],
    ];
    return `${plain(id)} differs ${shared === "" ? "from its start" : `after ${quoted(shared)}`}\n${table(rows)}`;
  });
  return shown.join("\n");
}
