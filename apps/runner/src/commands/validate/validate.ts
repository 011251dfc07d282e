import { formatFault, formatPath, type Gate, LanegateError, overallVerdict, verdictOf } from "@lanegate/core";
import { expandHome, readDocument } from "@lanegate/host";
import { validateValue } from "@lanegate/schema";
import { campaignSections } from "@lanegate/stages";
import type { Action } from "../../action.js";
import { verdictLine } from "../../terminal/gates.js";
import { plain } from "../../terminal/text.js";

interface Checked {
  readonly kind: string | null;
  /** `text` names the file, the line and the path. */
  readonly faults: readonly { readonly path: string; readonly message: string; readonly text: string }[];
}

export const validate: Action<object> = async ({ args }) => {
  const gates: Gate[] = [];
  const lines: string[] = [];
  for (const file of args) {
    const { kind, faults } = await check(expandHome(file));
    const verdict = verdictOf(faults.length === 0);
    const reason = faults.length === 0 ? `a valid ${kind}` : `${faults.length} fault${faults.length > 1 ? "s" : ""}`;
    const observed = faults.map(({ path, message }) => ({ path, message }));
    gates.push({ id: file, verdict, mandatory: true, observed, threshold: [], reason });
    lines.push(verdictLine(verdict, `${file}: ${reason}`), ...faults.map(({ text }) => `  ${plain(text)}`));
  }
  const verdict = overallVerdict(gates);
  return { verdict, json: { verdict, gates }, text: lines.join("\n") };
};

/** Bad syntax is a fault of the file like any other. Only a file that cannot be read is an error of usage. */
async function check(file: string): Promise<Checked> {
  try {
    const document = await readDocument(file);
    const { kind, faults } = validateValue(document.value, campaignSections());
    return {
      kind,
      faults: faults.map((fault) => ({ ...fault, path: formatPath(fault.path), text: formatFault(document, fault) })),
    };
  } catch (error) {
    if (!(error instanceof LanegateError) || error.code !== "syntax") throw error;
    return { kind: null, faults: [{ path: "", message: error.message, text: error.message }] };
  }
}
