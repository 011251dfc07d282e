import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, relative } from "node:path";
import { canonicalJson } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { useOwnState } from "#testing/state";
import { campaignStatus, read, verify } from "../index.js";
import { type FakeLane, fakeLane } from "../testing/fake-lane.js";
import { fakeHarness } from "../testing/fake-stages.js";

useOwnState();

async function lostLane(): Promise<FakeLane> {
  const lane = await fakeLane().frozen({ candidateMs: 12 });
  await lane.run();
  return lane;
}

async function failures(lane: FakeLane): Promise<string> {
  const { gates } = await lane.verify();
  return gates.flatMap(({ verdict, reason }) => (verdict === "fail" ? reason : [])).join("\n");
}

/** Edits the journal's lines, and mends the chain as a forger would. */
function forge(lane: FakeLane, change: (line: string) => string): void {
  const renamed = new Map<string, string>();
  const relink = (line: string): string => {
    const { sha256: old, ...entry } = JSON.parse(change(line));
    entry.previous_sha256 = renamed.get(entry.previous_sha256) ?? null;
    if (entry.event === "recorded" && renamed.size === lines.length - 1) {
      lane.edit("record.json", (text) => text.replace(/[0-9a-f]{64}/g, (hash) => renamed.get(hash) ?? hash));
      entry.record_sha256 = sha256(readFileSync(join(lane.dir, "record.json")));
    }
    renamed.set(old, sha256(canonicalJson(entry)));
    return `${canonicalJson({ ...entry, sha256: renamed.get(old) })}\n`;
  };
  const lines = readFileSync(join(lane.dir, "journal.jsonl"), "utf8").trimEnd().split("\n");
  lane.edit("journal.jsonl", () => lines.map(relink).join(""));
}

describe("verify", () => {
  it("passes a clone by a git that converts line endings", async () => {
    const [lane, clone] = [await lostLane(), scratchDir()];
    const settings = ["core.autocrlf=true", "user.name=a", "user.email=a@example.test"].flatMap((each) => ["-c", each]);
    for (const args of [["init"], ["add", "."], ["commit", "-m", "evidence"], ["clone", ".", clone]]) {
      execFileSync("git", [...settings, ...args], { cwd: lane.home, stdio: "ignore" });
    }
    expect(await verify(join(clone, relative(lane.home, lane.dir)), fakeHarness)).toMatchObject({ verdict: "pass" });
  });

  it("passes an intact loss, moved, without its cache or campaign, and with a report beside it", async () => {
    const lane = await lostLane();
    const copy = scratchDir();
    cpSync(lane.dir, copy, { recursive: true });
    rmSync(lane.home, { recursive: true });
    rmSync(join(copy, "cache"), { recursive: true });
    writeFileSync(join(copy, "report.html"), "");
    expect(await verify(copy, fakeHarness)).toMatchObject({ verdict: "pass", record: { verdict: "fail" } });
  });

  it("names each sealed file that is changed or missing", async () => {
    const lane = await lostLane();
    const sealed = readdirSync(lane.dir, { recursive: true, encoding: "utf8" }).filter(
      (path) => !/^(cache|\.gitattributes)/.test(path) && statSync(join(lane.dir, path)).isFile(),
    );
    expect(sealed.length).toBeGreaterThan(15);
    for (const path of sealed) {
      lane.edit(path, (text) => ` ${text}`);
      expect(await failures(lane)).toContain(path);
      lane.edit(path, (text) => text.slice(1));
      renameSync(join(lane.dir, path), join(lane.home, "aside"));
      expect(await failures(lane)).toContain(`${path} is missing`);
      renameSync(join(lane.home, "aside"), join(lane.dir, path));
    }
    expect(await failures(lane)).toBe("");
  });

  it.each(["evidence/run-1/extra.json", "packets/extra.json"])("names the added file %s", async (path) => {
    const lane = await lostLane();
    writeFileSync(join(lane.dir, path), "{}");
    await lane.status();
    expect(await failures(lane)).toBe(`${path} was added`);
  });

  it("names an edited verdict, which status does not repeat or mend", async () => {
    const lane = await lostLane();
    lane.edit("record.json", (text) => text.replace('"verdict": "fail"', '"verdict": "pass"'));
    expect((await lane.status()).record).toMatchObject({
      verdict: "fail",
      warnings: [expect.stringMatching(/was changed/)],
    });
    expect(await failures(lane)).toMatch(/record.json was changed; the verdict in record.json is not what/);
  });

  it("names an edited record also while the sealed one waits beside it", async () => {
    const lane = await lostLane();
    cpSync(join(lane.dir, "record.json"), join(lane.dir, ".record.next"));
    lane.edit("record.json", (text) => text.replace('"verdict": "fail"', '"verdict": "pass"'));
    expect(await failures(lane)).toBe("record.json was changed");
  });

  it.each([
    ["mkdir", "journal.jsonl"],
    ["mkdir", "record.json"],
    ["mkfifo", "packets/1/kernel.json"],
  ])("names what %s left in place of %s", async (program, path) => {
    const lane = await lostLane();
    rmSync(join(lane.dir, path));
    execFileSync(program, [join(lane.dir, path)]);
    expect(await failures(lane)).toContain(`${path} is not a file`);
  });

  it("says when a checkout has changed the line endings", async () => {
    const lane = await lostLane();
    lane.edit("journal.jsonl", (text) => text.replaceAll("\n", "\r\n"));
    expect(await failures(lane)).toContain("line 1 was changed: it ends in CRLF");
  });

  it("sees through a mended chain: to a verdict, a gate and a sample", async () => {
    const verdict = await lostLane();
    forge(verdict, (line) => line);
    expect(await failures(verdict)).toBe("");
    verdict.edit("record.json", (text) => text.replace('"verdict": "fail"', '"verdict": "pass"'));
    forge(verdict, (line) => line);
    expect(await failures(verdict)).toBe("the verdict in record.json is not what the journal shows");

    const gate = await lostLane();
    forge(gate, (line) =>
      line.includes('"mode":"run"') ? line.replace('"verdict":"fail"', '"verdict":"pass"') : line,
    );
    expect(await failures(gate)).toContain("the kernel gate saving does not follow from evidence/run-1/kernel.json");

    const sample = await lostLane();
    const digest = () => sha256(readFileSync(join(sample.dir, "evidence/run-1/kernel.json")));
    const before = digest();
    sample.edit("evidence/run-1/kernel.json", (text) => text.replace("12", "2"));
    forge(sample, (line) => line.replace(before, digest()));
    expect(await failures(sample)).toContain("the kernel gate saving does not follow");
  });

  it("finds a line that was removed, and no loss can be cut off to pass for a kill", async () => {
    const middle = await lostLane();
    middle.edit("journal.jsonl", (text) => text.split("\n").toSpliced(3, 1).join("\n"));
    expect(await failures(middle)).toBe("journal.jsonl line 4 does not follow the line before it");

    for (const cut of [1, 4]) {
      const end = await lostLane();
      end.edit("journal.jsonl", (text) =>
        text
          .split("\n")
          .toSpliced(-cut - 1, cut)
          .join("\n"),
      );
      expect(await failures(end)).toMatch(/record.json/);
      if (cut > 1) await expect(end.status()).rejects.toThrow(/journal.jsonl has lost lines/);
    }
  });

  describe("of a loss whose journal was cut", () => {
    const cutAfter = (lane: FakeLane, event: string) =>
      lane.edit("journal.jsonl", (text) => text.slice(0, text.indexOf("\n", text.lastIndexOf(`"${event}"`)) + 1));
    const frozenThenLost = async (event: string): Promise<FakeLane> => {
      const lane = await fakeLane().frozen({ candidateMs: 12 });
      const frozenRecord = readFileSync(join(lane.dir, "record.json"), "utf8");
      await lane.run();
      cutAfter(lane, event);
      lane.edit("record.json", () => frozenRecord);
      return lane;
    };
    const stranger = () => ({ ledgerDir: scratchDir() });

    it("needs no ledger to see that the record is gone too", async () => {
      const lane = await lostLane();
      cutAfter(lane, "kept");
      rmSync(join(lane.dir, "record.json"));
      const { record } = await campaignStatus(lane.dir, stranger());
      expect(record.root_cause?.classification).toBe("journal_cut_short");
      expect((await verify(lane.dir, fakeHarness, stranger())).verdict).toBe("fail");
    });

    it("has the loss from the ledger if the earlier record was put back", async () => {
      const lane = await frozenThenLost("kept");
      expect((await lane.status()).record).toMatchObject({
        root_cause: { classification: "journal_cut_short" },
        headline: expect.stringContaining("(fail: saves -2 ms)"),
      });
      await expect(read(lane.dir, fakeHarness, { verify: true })).rejects.toMatchObject({ code: "not_intact" });
    });

    it.each(["started", "stage_started", "consumed", "kept"])(
      "is no intact kill without a ledger while its result is there, cut after %s",
      async (event) => {
        const lane = await frozenThenLost(event);
        expect((await campaignStatus(lane.dir, stranger())).record).toMatchObject({
          root_cause: { classification: "verdict_missing_from_journal" },
          headline: expect.stringContaining("evidence/run-1/kernel.json holds a finished result"),
        });
        expect((await verify(lane.dir, fakeHarness, stranger())).verdict).toBe("unknown");
      },
    );

    it("has it from the ledger even after a machine without one took it for a kill", async () => {
      const lane = await frozenThenLost("kept");
      rmSync(join(lane.dir, "evidence/run-1/kernel.json"));
      expect((await campaignStatus(lane.dir, stranger())).record.root_cause?.classification).toBe("coordinator_killed");
      expect(await failures(lane)).toMatch(/journal.jsonl has lost its end.*fail: saves -2 ms/);
    });

    it("warns of the loss where the cut makes the packet look unspent", async () => {
      const lane = await frozenThenLost("started");
      expect((await lane.status()).record.warnings[0]).toContain("(fail: saves -2 ms)");
      await expect(lane.run()).rejects.toThrow("(fail: saves -2 ms)");
    });
  });

  it("takes a line of zeros for a power loss, and cannot decide until status has run", async () => {
    const lane = await fakeLane().frozen();
    appendFileSync(join(lane.dir, "journal.jsonl"), '\0\0\0\0"step":"run"}\n');
    expect((await lane.verify()).verdict).toBe("unknown");
    expect((await lane.status()).state).toBe("frozen");
    expect((await lane.verify()).verdict).toBe("pass");
  });

  it("checks the digest that freeze printed", async () => {
    const lane = await fakeLane().frozen();
    const digest = (await lane.status()).record.authorization?.packet_sha256 ?? "";
    await lane.run();
    expect((await lane.verify(` sha256:${digest.toUpperCase()}\n`)).verdict).toBe("pass");
    expect((await lane.verify(sha256("another"))).gates.at(-1)).toMatchObject({ id: "digest", verdict: "fail" });
    await expect(lane.verify("abc")).rejects.toMatchObject({ kind: "input" });
  });

  it.each(["journal.jsonl", "record.json", "packets/1/campaign.json", "evidence/run-1/kernel.json"])(
    "refuses a newer format in %s",
    async (path) => {
      const lane = await lostLane();
      lane.edit(path, (text) => text.replace(/("schema_version": ?)1/, "$12"));
      await expect(lane.verify()).rejects.toMatchObject({
        code: "newer_format",
        message: expect.stringContaining(path),
      });
    },
  );

  it("refuses evidence of a newer judge, and a folder that is no work directory", async () => {
    const stages = fakeHarness.stages.map((stage) => ({ ...stage, judgeVersion: 0 }));
    await expect(verify((await lostLane()).dir, { ...fakeHarness, stages })).rejects.toMatchObject({
      code: "newer_format",
    });
    await expect(verify(scratchDir(), fakeHarness)).rejects.toMatchObject({ code: "not_a_work_directory" });
  });
});
