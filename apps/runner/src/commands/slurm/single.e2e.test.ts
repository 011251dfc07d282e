import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { json } from "#testing/cli";
import { scratchDir } from "#testing/scratch";
import { scriptedServer } from "#testing/scripted-server";

const SMALL = ["--prompt", "40", "--output", "8"];
const submit = (words: string[], cwd = scratchDir()) =>
  json(["slurm", "submit", "--local", "--out", "batch", "--", ...words, ...SMALL], { cwd });

it("gives a comparison's whole report", async () => {
  const servers = ["--control", scriptedServer(""), "--candidate", scriptedServer("--fault die")];
  const { code, markdown } = await submit(["endpoint", "compare", ...servers, "--quality", "off"]);
  expect([code, readFileSync(markdown, "utf8")]).toEqual([
    1,
    expect.stringMatching(/candidate died.*`--fault`.*Jobs/s),
  ]);
});

it("keeps a search's tries in the batch, and reports them", async () => {
  const limits = ["--max-latency", "1min", "--max-users", "1"];
  const { code, dir, markdown } = await submit(["endpoint", "capacity", "--command", scriptedServer(""), ...limits]);
  expect([code, readdirSync(`${dir}/results/measurements`).length]).toEqual([0, 2]);
  expect(readFileSync(markdown, "utf8")).toMatch(/Tries.*p95 latency is/s);
});

it.each([
  [["endpoint", "compare", "--control", "a"], "--candidate"],
  [["endpoint", "capacity", "--max-user", "3"], "--max-users"],
])("refuses %j before it makes a job", async (words, message) => {
  const cwd = scratchDir();
  const { code, error } = await submit(words, cwd);
  expect([code, error.message, readdirSync(cwd)]).toEqual([2, expect.stringContaining(message), []]);
});
