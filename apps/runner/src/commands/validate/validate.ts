import { formatFault, formatPath, type Gate, overallVerdict, validateValue, verdictOf } from "@lanegate/schema";
import { readDocument, resolveUserPath } from "@lanegate/schema/host";
import type { Action } from "../../action.js";
import { verdictLine } from "../../terminal/gates.js";
import { plain } from "../../terminal/text.js";

export const validate: Action<object> = async ({ args }) => {
  const files = [];
  for (const file of args) {
    const document = await readDocument(file.startsWith("~") ? resolveUserPath(file) : file);
    const { kind, faults } = validateValue(document.value);
    files.push({ file, kind, document, faults });
  }
  const gates = files.map(
    ({ file, kind, faults }): Gate => ({
      id: file,
      verdict: verdictOf(faults.length === 0),
      mandatory: true,
      observed: faults.map(({ path, message }) => ({ path: formatPath(path), message })),
      threshold: [],
      reason: faults.length === 0 ? `a valid ${kind}` : `${faults.length} fault${faults.length > 1 ? "s" : ""}`,
    }),
  );
  const lines = files.flatMap(({ document, faults }, at) => {
    const { verdict, id, reason } = gates[at] as Gate;
    return [verdictLine(verdict, `${id}: ${reason}`), ...faults.map((f) => `  ${plain(formatFault(document, f))}`)];
  });
  const verdict = overallVerdict(gates);
  return { verdict, json: { verdict, gates }, text: lines.join("\n") };
};
