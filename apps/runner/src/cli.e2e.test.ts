import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Help } from "commander";
import { expect, it } from "vitest";
import { lanegate } from "#testing/cli";
import { scratchDir } from "#testing/scratch";
import { createProgram } from "./program.js";

function fileWith(name, content) {
  const path = join(scratchDir(), name);
  writeFileSync(path, content);
  return path;
}

const leaves = (command) =>
  command.commands.length > 0
    ? new Help()
        .visibleCommands(command)
        .filter((each) => command.commands.includes(each))
        .flatMap(leaves)
    : [command];

it("gives every command a description and --json", () => {
  const lacking = leaves(createProgram()).filter(
    (command) => !command.description() || !command.options.some(({ long }) => long === "--json"),
  );
  expect(lacking.map((command) => command.name())).toEqual([]);
});

it.each([
  [["valdate"], "Did you mean validate?"],
  [["validate"], "missing required argument"],
  [["validate", "absent.json"], "cannot read absent.json: no such file"],
  [["demo", "--backend", "metal"], "cpu, cuda, opencl"],
  [["demo", "serving", "--backend", "cuda"], "has no kernel"],
  [["report", "absent"], "absent does not exist"],
  [["record", "check", "campaign.yaml"], "is not a submission"],
  [["preflight", "--idle-seconds", "0s", "--out", "campaign.yaml"], "exists and is not an idle check"],
  [
    ["prepare", "campaign.yaml", "--backend", "xpu"],
    "or `torch` with `torch.device: xpu`; a SYCL file needs no backend\n",
  ],
  [["status", "campaign.yaml"], "campaign.yaml has no work directory beside it: run `lanegate prepare`"],
  [["prepare", "campaign.yaml", "--dir", "campaign.yaml"], "campaign.yaml: a file is in the way"],
  [["prepare", "campaign.yaml", "--dir", "campaign.yaml/a"], "campaign.yaml/a: a file is in the way"],
  [["kernel", "check", "--candidate", "absent.c"], "cannot read"],
  [["kernel", "check", "--kernel", "control", "--candidate", "tuned"], "cannot be used with"],
  [["kernel", "bench", "--kernel", "tuned", "--set", "min_saving=2"], "such as 2%\n"],
])("exits 2 for %j, with one JSON document and no stack trace", async (args, message) => {
  const cwd = dirname(fileWith("campaign.yaml", "lane: x\nkernel: { candidate: tuned }\n"));
  const { code, stdout, stderr } = await lanegate([...args, "--json"], { cwd });
  expect(code).toBe(2);
  expect(JSON.parse(stdout).error.kind).toBe("input");
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

it("validates each file, even after one that cannot be parsed", async () => {
  const duplicate = fileWith("record.json", '{"status": "a",\n"status": "b"}');
  const typo = fileWith("campaign.yaml", "lane: x\nkernel:\n  candidate: tuned\n  corpus: { topK: 4 }\n");
  const { code, stdout } = await lanegate(["validate", duplicate, typo]);
  expect(stdout).toContain("record.json:2: duplicate key `status`");
  expect(stdout).toContain("campaign.yaml:4: kernel.corpus.topK: unknown key `topK`; did you mean `topk`?");
  expect(code).toBe(1);
});

it("shows a file's control characters instead of obeying them", async () => {
  const { stdout } = await lanegate(["validate", fileWith("c.json", '{"lane": "x", "\\u001b[2J": 1}')]);
  expect(stdout).toContain("\\u001b[2J");
  expect(stdout).not.toContain("\u001b");
});

it("doctor finds the CPU, and says how to get what is missing", async () => {
  const { code, stdout } = await lanegate(["doctor", "--json"], { env: { PATH: scratchDir(), LANEGATE_PYTHON: "" } });
  const finding = (name) => JSON.parse(stdout).findings.find((each) => each.name === name);
  expect(code).toBe(0);
  expect(finding("cpu").found).toBe(true);
  expect(finding("llama-server")).toMatchObject({ found: false, detail: expect.stringContaining("conda-forge") });
  expect(finding("torch")).toMatchObject({ found: false, detail: expect.stringContaining("pip install torch") });
});
