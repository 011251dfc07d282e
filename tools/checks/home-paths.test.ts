import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { openLedger } from "@lanegate/campaign";
import { readBench } from "@lanegate/endpoint";
import { auditCorpus, generateCorpus, openCorpus } from "@lanegate/fixtures";
import { readKvEvidence } from "@lanegate/kv-traffic";
import { readPayload, writePayload } from "@lanegate/localmaxxing";
import { reportFile, writeReport } from "@lanegate/report";
import { writeDemoModel } from "@lanegate/stages";
import { expect, it, onTestFinished, vi } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";

it("every library reads a leading ~ as the home folder", async () => {
  const home = scratchDir();
  vi.stubEnv("HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["endpoint", "kv-run-v1"])
    cpSync(join(REPO_ROOT, "fixtures", name), join(home, name), { recursive: true });

  await openLedger("~/ledger").remember({ kind: "bench", candidate: { name: "a", sha256: "0".repeat(64) } });
  await generateCorpus("~/corpus", { hidden: 8, epochs: 2, detection: false });
  await Promise.all([openCorpus("~/corpus"), auditCorpus("~/corpus", { detection: false })]);
  await Promise.all([readBench("~/endpoint"), readKvEvidence("~/kv-run-v1")]);
  await writePayload("~/submission.json", (await readPayload("~/endpoint")).value);
  await writeReport(await reportFile("~/kv-run-v1/analysis.json"), "~/report");
  await writeDemoModel("~/model.gguf");

  expect(readdirSync(home)).toEqual(
    expect.arrayContaining(["corpus", "ledger", "model.gguf", "report", "submission.json"]),
  );
  expect(existsSync("~")).toBe(false);
});
