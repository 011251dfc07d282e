import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { findProgram } from "@lanegate/host";
import { readCampaign } from "@lanegate/stages";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { describeNeeding, describeWithShared, REPO_ROOT, sharedPath } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { reportCampaign, reportFile, writeReport } from "./index.js";

const WORK_DIR = join(REPO_ROOT, "fixtures/work-directories/0.1.0");
const HOSTILE = '</title><script>document.body.textContent = ""</script><img src="x"> "&amp;';

function recordFile(changes) {
  const path = join(scratchDir(), "record.json");
  const record = {
    schema_version: 1,
    model: null,
    quantization: null,
    gpu_count: null,
    hardware: null,
    lane: "a lane",
  };
  const rest = { status: "stopped", candidate: { imported: false, measured: false }, actions_not_performed: [] };
  writeFileSync(path, JSON.stringify({ ...record, ...rest, ...changes }));
  return path;
}

it("leads with the verdict, and sets each gate's observation beside its threshold", async () => {
  const evidence = await readCampaign(WORK_DIR);
  const { markdown, verdict } = reportCampaign(evidence);
  const wins = evidence.record.gates.find(({ id }) => id === "block_wins");
  expect(verdict).toBe(evidence.record.verdict);
  expect(markdown.split("\n")[0]).toContain(`${verdict}: ${evidence.record.lane}`);
  expect(markdown).toContain(`\`block_wins\` | ${wins.observed} | ${wins.threshold} |`);
  expect(markdown).toContain(evidence.packetSha256);
});

it("lists the user's checks", async () => {
  const evidence = await readCampaign(WORK_DIR);
  const checks = [{ name: "unit", command: "pytest -q", exit_code: 0, timed_out: false, tests_passed: 16 }];
  expect(reportCampaign({ ...evidence, record: { ...evidence.record, checks } }).markdown).toContain(
    "| unit | `pytest -q` | 16 passed |",
  );
});

it("does not show a passed rehearsal as a pass", async () => {
  const evidence = await readCampaign(WORK_DIR);
  const record = { ...evidence.record, step: "freeze", verdict: "pass" };
  expect(reportCampaign({ ...evidence, record })).toMatchObject({
    verdict: "unknown",
    reason: expect.stringMatching(/^Not run yet/),
  });
});

it("puts the figures of a pass first, and none above a failed gate", async () => {
  const evidence = await readCampaign(WORK_DIR);
  const { wins } = evidence.record.stages.find(({ stage }) => stage === "kernel").figures.cards[0].timing;
  const leadWith = (verdict) =>
    reportCampaign({ ...evidence, record: { ...evidence.record, verdict } }).markdown.split("### Gates")[0];
  expect(leadWith("pass")).toContain(`× | ${wins} of `);
  expect(leadWith("fail")).not.toContain("× |");
});

it("sets several cards side by side, and opens the charts of the worst", async () => {
  const evidence = await readCampaign(WORK_DIR);
  const stage = evidence.record.stages.find(({ stage }) => stage === "kernel");
  const [card] = stage.figures.cards;
  const cards = [3, 1.5, 2].map((median, id) => ({
    ...card,
    id: `${id}`,
    timing: { ...card.timing, ratio: { ...card.timing.ratio, median } },
  }));
  const gates = cards.flatMap(({ id }) => stage.gates.map((gate) => ({ ...gate, id: `${gate.id}@${id}` })));
  const stages = [{ ...stage, gates, figures: { ...stage.figures, cards } }];
  const { markdown } = reportCampaign({ ...evidence, record: { ...evidence.record, gates, stages } });
  expect(markdown.match(/`guard_bands[^`]*`/g)).toEqual(["`guard_bands@0,1,2`"]);
  expect(markdown.match(/^\| \d \| [\d.]+×/gm)).toEqual(["| 0 | 3.000×", "| 1 | 1.500×", "| 2 | 2.000×"]);
  expect(markdown.match(/(?<=<summary>)Card \d/g)).toEqual(["Card 2", "Card 0"]);
});

it("shows no speed-up for a run that was killed, and names the stages that it lost", async () => {
  const evidence = await readCampaign(WORK_DIR);
  const lost = { stages: [], stage_cut_short: { stage: "kernel", kept: [] }, stages_not_run: ["counters"] };
  const { markdown } = reportCampaign({ ...evidence, record: { ...evidence.record, verdict: "unknown", ...lost } });
  expect(markdown).toContain("**Cut short:** Kernel");
  expect(markdown).toContain("**Not run:** Counters");
  expect(markdown).toContain("### Noise floor");
  expect(markdown).not.toContain("Speed-up");
});

it("keeps the names of what is bound as they are written, and leaves that bulk out of Markdown", async () => {
  const evidence = await readCampaign(WORK_DIR);
  const plan = { ...evidence.plan, identities: { "variable ZE_AFFINITY_MASK": "0" } };
  const { html, markdown } = reportCampaign({ ...evidence, plan });
  expect(html).toContain("variable ZE_AFFINITY_MASK");
  expect(markdown).not.toContain("AFFINITY");
});

it("says that a record alone was not checked against its evidence", async () => {
  expect((await reportFile(join(WORK_DIR, "record.json"))).markdown).toContain("its evidence was not checked");
});

it("refuses a record that contradicts itself", async () => {
  await expect(reportFile(recordFile({ candidate: { imported: false, measured: true } }))).rejects.toThrow(
    "candidate.measured",
  );
});

it("keeps the home folder out of what gets posted", async () => {
  const { html } = await reportFile(recordFile({ next_action: `read ${join(homedir(), "lab/log.txt")}` }));
  expect(html).toContain("read ~/lab/log.txt");
});

it.each(["html", "markdown"])("replaces an earlier report, but not a user's notes in its %s", async (format) => {
  const dir = scratchDir();
  await writeReport(await reportFile(recordFile({ lane: "first" })), dir);
  const report = await reportFile(recordFile({ lane: "second" }));
  const path = (await writeReport(report, dir))[format];
  expect(readFileSync(path, "utf8")).toContain(report[format]);
  const edited = `my notes\n${readFileSync(path, "utf8")}`;
  writeFileSync(path, edited);
  await expect(writeReport(report, dir)).rejects.toMatchObject({ code: "file_exists" });
  expect(readFileSync(path, "utf8")).toBe(edited);
});

describeWithShared("the labs' records", () => {
  it.each([
    ["000_eaf49fa9043fa41a", "unknown", ["selected XPU is not idle", "frozen_idle_parser_schema_mismatch", "reboot"]],
    ["001_900e7a5e856c4bb4", "unknown", ["214,646,121 bytes", "256 before timing", "self_observer_rows"]],
    ["002_f658f34b47873465", "fail", ["311,646", "3.234 GB", "boundary"]],
  ])("%s renders", async (name, verdict, facts) => {
    const report = await reportFile(sharedPath(`seeds/${name}.txt`), { poolTokens: 282_112 });
    expect(report.verdict).toBe(verdict);
    for (const fact of facts) expect(report.html).toContain(fact);
  });
});

describeNeeding("Chromium", findProgram("chromium") !== null, "in a browser", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findProgram("chromium"), args: ["--disable-quic"] });
  });
  afterAll(() => browser.close());

  async function open(html, options) {
    const file = join(scratchDir(), "report.html");
    writeFileSync(file, html);
    const page = await browser.newPage({ offline: true, ...options });
    const troubles = [];
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("console", (message) => troubles.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || troubles.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    return { page, troubles };
  }

  it.each([
    ["light", 1100, "rgb(253, 253, 254)"],
    ["dark", 360, "rgb(18, 21, 26)"],
  ])("draws its charts offline, in %s at %i px", async (colorScheme, width, background) => {
    const { html } = reportCampaign(await readCampaign(WORK_DIR));
    const { page, troubles } = await open(html, { colorScheme, viewport: { width, height: 800 } });
    const seen = await page.evaluate(() => {
      for (const details of document.querySelectorAll("details")) details.open = true;
      const isInked = (canvas) =>
        canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
      return {
        background: getComputedStyle(document.body).backgroundColor,
        width: document.documentElement.scrollWidth,
        charts: [...new Set([...document.querySelectorAll("canvas")].map(isInked))],
      };
    });
    expect(seen).toEqual({ background, width, charts: [true] });
    expect(troubles).toEqual([]);
  });

  it("shows a user's markup as text", async () => {
    const { html } = await reportFile(
      recordFile({ lane: HOSTILE, hardware: HOSTILE, actions_not_performed: [HOSTILE] }),
    );
    const { page, troubles } = await open(html);
    expect(await page.title()).toBe(`UNKNOWN: ${HOSTILE}`);
    expect(await page.locator("li").allTextContents()).toEqual([HOSTILE]);
    expect(await page.locator("script, img").count()).toBe(1);
    expect(troubles).toEqual([]);
  });
});
