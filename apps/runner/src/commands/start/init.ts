import { existsSync } from "node:fs";
import { join } from "node:path";
import { LanegateError, shellWord } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import type { Action } from "../../action.js";
import { shownPath } from "../../terminal/text.js";
import { TEMPLATES } from "./catalogue.js";
import { CAMPAIGN_FILE, filesOf, writeExample } from "./example-files.js";

export const init: Action<{ template: keyof typeof TEMPLATES }> = async ({ args: [given = "."], options }) => {
  const dir = resolveUserPath(given);
  const example = TEMPLATES[options.template];
  const names = await filesOf(example);
  const files = names.map((name) => join(dir, name));
  const taken = files.filter((file) => existsSync(file)).map(shownPath);
  if (taken.length > 0) {
    throw new LanegateError("input", "file_exists", `init would replace ${taken.join(", ")}; give it another folder`);
  }
  await writeExample(example, dir);
  const campaign = join(dir, CAMPAIGN_FILE);
  // The KV stage has no candidate to start.
  const steps = [options.template === "kv" ? "prepare" : "prepare --smoke", "freeze", "run", "report"].map(
    (step) => `  lanegate ${step} ${shellWord(shownPath(campaign))}`,
  );
  const where = dir === process.cwd() ? "" : ` in ${shownPath(dir)}`;
  return {
    json: { campaign, files },
    text: [`Wrote ${names.join(", ")}${where}. Next:`, "", ...steps].join("\n"),
  };
};
