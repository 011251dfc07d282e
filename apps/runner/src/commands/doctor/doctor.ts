import { examineMachine } from "@lanegate/stages";
import type { Action } from "../../action.js";
import { colors } from "../../terminal/colors.js";
import { plain, table } from "../../terminal/text.js";

export const doctor: Action<object> = async ({ signal, onProgress }) => {
  const findings = await examineMachine({ signal, onProgress });
  const groups = [...new Set(findings.map(({ group }) => group))].map((title) => {
    const rows = findings
      .filter(({ group }) => group === title)
      .map(({ name, found, detail }) => [
        found ? colors.green("found  ") : colors.yellow("missing"),
        name.padEnd(14),
        plain(detail),
      ]);
    return `${colors.bold(title === "observers" ? "tools that watch the cards" : title)}\n${table(rows)}`;
  });
  return { json: { findings }, text: groups.join("\n\n") };
};
