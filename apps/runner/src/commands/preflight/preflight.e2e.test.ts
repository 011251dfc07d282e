import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { lanegate } from "#testing/cli";
import { REPO_ROOT } from "#testing/needs";
import { idleArcMachine, psRow, psWithSelf } from "#testing/observer";

const preflight = (path, ...args) => lanegate(["preflight", "--observer-path", path, "--idle-seconds", "0.2", ...args]);

describe("lanegate preflight", () => {
  it("exits 0 for idle cards, and keeps its evidence", async () => {
    const { path, dir } = idleArcMachine();
    writeFileSync(join(dir, "kept.json"), "");
    const { code, stdout } = await preflight(path, "--json", "--out", join(dir, "kept.json"));
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      verdict: "pass",
      accepted_mode: "self_observer_rows",
      device_ids: [0, 1, 2, 3],
    });
    expect(readFileSync(join(dir, "kept.json"), "utf8")).toBe(stdout);
    expect((await preflight(path, "--out", join(dir, "kept.json"))).code).toBe(0);
  });

  it("writes over no other evidence", async () => {
    const { path, dir } = idleArcMachine();
    copyFileSync(join(REPO_ROOT, "fixtures/work-directories/0.1.0/record.json"), join(dir, "record.json"));
    expect((await preflight(path, "--out", join(dir, "record.json"))).code).toBe(2);
  });

  it("exits 1 for a busy card, and shows a process's name as text", async () => {
    const observer = idleArcMachine();
    observer.prints("ps", psWithSelf(psRow(3, 4_999_999, "\x1b[2Jtrainer", 2048)));
    const { code, stdout } = await preflight(observer.path);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /^FAIL {2}card 0001:4b:00.0 is not idle: in use by \\u001b\[2Jtrainer \(pid 4999999, 2 MiB\)/,
    );
  });

  it("exits 3 without an observer, and 2 for a bad flag", async () => {
    expect((await preflight("/no/such/xpu-smi")).code).toBe(3);
    const { code, stderr } = await preflight("/no/such/xpu-smi", "--min-free", "lots");
    expect([code, stderr]).toEqual([2, expect.stringContaining("--min-free: expected a size")]);
  });
});
