import { join } from "node:path";
import { shellWord } from "@lanegate/core";
import { REPO_ROOT } from "../workspaces.js";

/** The command of a model server whose speed, answers and faults its flags set. */
export function scriptedServer(flags: string): string {
  const script = join(REPO_ROOT, "packages/endpoint/src/testing/scripted-server.mjs");
  return `${shellWord(process.execPath)} ${shellWord(script)} --port {port} ${flags}`;
}
