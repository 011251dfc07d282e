import { checkArguments, commandWords } from "@lanegate/core";
import type { ServerSpec } from "@lanegate/schema";
import { storedServerSchema } from "@lanegate/schema";
import { z } from "zod";

/** A flag, variable or other setting, with each server's value: empty for a bare flag, and `null` if it is not given. */
export const differenceSchema = z.strictObject({
  setting: z.string(),
  control: z.string().nullable(),
  candidate: z.string().nullable(),
});
type Difference = z.infer<typeof differenceSchema>;

const FLAG = /^(--?[A-Za-z][\w.-]*)(?:=(.*))?$/s;

function settingsOf({ command, env = {}, url = "", model }: ServerSpec, withFlags: boolean): Map<string, string[]> {
  const named = { ...(withFlags ? env : { server: command?.[0] ?? url }), ...(model && { model }) };
  const settings = new Map(Object.entries(named).map(([name, value]) => [name, [value]]));
  if (!withFlags) return settings;
  let name = "program";
  for (const word of commandWords(command ?? [])) {
    const [, flag, value] = FLAG.exec(word) ?? [];
    name = flag ?? name;
    settings.set(name, [
      ...(settings.get(name) ?? []),
      ...(flag === undefined ? [word] : value === undefined ? [] : [value]),
    ]);
  }
  return settings;
}

/** What differs between two servers' declarations, whatever the order of their flags. */
export function serverDifferences(control: ServerSpec, candidate: ServerSpec): Difference[] {
  checkArguments("serverDifferences", {
    control: [storedServerSchema, control],
    candidate: [storedServerSchema, candidate],
  });
  // Nothing is known of the flags of a server that is already up.
  const areKnown = control.command !== undefined && candidate.command !== undefined;
  const [ours, theirs] = [settingsOf(control, areKnown), settingsOf(candidate, areKnown)];
  return [...new Set([...ours.keys(), ...theirs.keys()])]
    .map((setting) => ({
      setting,
      control: ours.get(setting)?.join(" ") ?? null,
      candidate: theirs.get(setting)?.join(" ") ?? null,
    }))
    .filter((row) => row.control !== row.candidate);
}
