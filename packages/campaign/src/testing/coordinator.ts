// A process that takes a fake campaign through one step, and can meet with an accident at its Nth journal entry.
//   node coordinator.js prepare|freeze|run|status FILE [before|torn|after|full N]
import fs from "node:fs";
import { LanegateError } from "@lanegate/core";
import { campaignStatus, freeze, prepare, run } from "../index.js";
import { fakeHarness } from "./fake-stages.js";

const [step = "", file = "", accident, nth] = process.argv.slice(2);
const append = fs.appendFileSync;
let count = 0;

fs.appendFileSync = (target, data) => {
  if (typeof target !== "number" || accident === undefined || ++count < Number(nth)) return append(target, data);
  if (accident !== "before") append(target, accident === "after" ? data : data.slice(0, data.length / 2));
  if (accident === "full") throw Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC" });
  process.kill(process.pid, "SIGKILL");
};

try {
  const options = { smoke: step === "prepare" };
  const act = { prepare, freeze, run }[step];
  console.log((await (act?.(file, fakeHarness, options) ?? campaignStatus(file))).record.verdict);
} catch (error) {
  if (!(error instanceof LanegateError)) throw error;
  console.log(error.code);
}
