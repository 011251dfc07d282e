import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { shellWord } from "@lanegate/core";
import { expect, it } from "vitest";
import { json } from "#testing/cli";
import { demoModel, describeWithLlama, llamaCommand } from "#testing/llama";
import { scratchDir } from "#testing/scratch";

describeWithLlama("kv size", () => {
  it("finds the smallest host cache of a real llama-server, and reports cold against restored time", async () => {
    const model = await demoModel();
    const cwd = dirname(model);
    const command = llamaCommand(model, "{port}", "--ctx-size", "4096", "--parallel", "1", "--cache-ram", "{size}");
    const flags = [
      "--command",
      command.map(shellWord).join(" "),
      "--answers",
      "control",
      "--branches",
      "1",
      "--out",
      "out",
    ];
    const found = await json(["kv", "size", ...flags, "--max", "6"], { cwd });
    // The pressure saves 2.5 MB of prompts on top of the warm one.
    expect(found).toMatchObject({ code: 0, size: 3, fails_at: 2, command: expect.stringMatching(/--cache-ram 3$/) });

    const runs = readdirSync(join(cwd, "out")).filter((name) => name.startsWith("size-"));
    const reportOf = async (size) => {
      const { markdown } = await json(
        [
          "report",
          join(
            "out",
            runs.find((name) => name.startsWith(`size-${size}-`)),
          ),
        ],
        { cwd },
      );
      return readFileSync(markdown, "utf8");
    };
    expect(await reportOf(3)).toMatch(/ms cold, and [\d.,]+ ms restored from host memory/);
    expect(await reportOf(2)).toContain("with no restore shown");

    expect(await json(["kv", "size", ...flags, "--max", "6"], { cwd })).toEqual(found);
    expect(await json(["kv", "size", ...flags, "--max", "1"], { cwd })).toMatchObject({ code: 1, size: null });
  });
});

it.each([
  [["--extra-body", '{"api_key":"opensesame"}'], "spell out a key"],
  [["--optional", "speed"], "optional_gates"],
  [["--timeout", "0"], "--timeout takes"],
])("kv size refuses %j before it starts or stores anything", async (flags, message) => {
  const cwd = scratchDir();
  const { code, error } = await json(["kv", "size", "--command", "sleep {size} {port}", ...flags], { cwd });
  expect([code, error.message, readdirSync(cwd)]).toEqual([2, expect.stringContaining(message), []]);
});
