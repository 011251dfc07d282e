import { existsSync } from "node:fs";
import { mkdir, readdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { LanegateError } from "@lanegate/core";
import { makeFolder } from "@lanegate/host";
import { campaignStatus, SEALED_NAMES } from "@lanegate/stages";
import { shownPath } from "../../terminal/text.js";

/** The demo's own ledger. It also marks a folder as the demo's. */
export const DEMO_LEDGER = "demo-ledger";
const EARLIER = "earlier";
const CAMPAIGN_NAMES = [...SEALED_NAMES, "report.html", "report.md", "submission.json"];

/**
 * Makes `dir` ready for a demo that will write `files`. An earlier demo moves to `earlier/N`, where it still verifies.
 * Anybody else's files are never touched.
 */
export async function clearForDemo(dir: string, files: readonly string[]): Promise<void> {
  const inTheWay = [...files, ...CAMPAIGN_NAMES].filter((name) => existsSync(join(dir, name)));
  if (inTheWay.length > 0 && !existsSync(join(dir, DEMO_LEDGER))) {
    const message = `${shownPath(dir)} holds ${inTheWay.join(", ")}, which no demo wrote; give --dir another folder`;
    throw new LanegateError("input", "file_exists", message);
  }
  makeFolder(join(dir, DEMO_LEDGER));
  if (inTheWay.length === 0) return;
  if ((await campaignStatus(dir).catch(() => undefined))?.state === "running") {
    throw new LanegateError("refused", "busy", `a demo is still running in ${shownPath(dir)}`);
  }
  makeFolder(join(dir, EARLIER));
  const numbers = (await readdir(join(dir, EARLIER))).map((name) => Number(name) || 0);
  const keptIn = join(dir, EARLIER, String(Math.max(0, ...numbers) + 1));
  await mkdir(keptIn);
  for (const name of inTheWay) await rename(join(dir, name), join(keptIn, name));
}
