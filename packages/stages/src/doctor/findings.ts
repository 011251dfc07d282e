import type { Finding } from "@lanegate/campaign";
import { messageOf } from "@lanegate/core";
import { findProgram } from "@lanegate/host";

export function attempt(group: Finding["group"], name: string, describe: () => string): Finding {
  try {
    return { group, name, found: true, detail: describe() };
  } catch (error) {
    return { group, name, found: false, detail: messageOf(error) };
  }
}

export function program(group: Finding["group"], name: string, howToGet: string): Finding {
  const path = findProgram(name);
  return { group, name, found: path !== null, detail: path ?? howToGet };
}
