import { resolveUserPath } from "@lanegate/host";
import { readPayload, writePayload } from "@lanegate/localmaxxing";
import { buildRecord, type RecordOptions } from "@lanegate/stages";
import type { Action } from "../../action.js";
import { warningLine } from "../../terminal/gates.js";
import { shownPath } from "../../terminal/text.js";
import { checkOutcome } from "./check.js";

export const build: Action<RecordOptions & { out?: string }> = async ({
  args: [dir = ""],
  options,
  signal,
  onProgress,
  note,
}) => {
  const { payload, warnings, path } = await buildRecord(dir, { ...options, signal, onProgress });
  const file = options.out === undefined ? path : resolveUserPath(options.out);
  const kept = await writePayload(file, payload);
  if (kept !== null) note(`The earlier submission is kept as ${shownPath(kept)}.`);

  const checked = await checkOutcome(await readPayload(file));
  const next =
    checked.verdict === "pass"
      ? ["All of the file will be public. Read it, then run `lanegate record submit FILE --api-url URL`."]
      : [];
  return {
    verdict: checked.verdict,
    json: { ...checked.json, build_warnings: warnings, payload },
    text: [checked.text, ...warnings.map(warningLine), ...next].join("\n"),
  };
};
