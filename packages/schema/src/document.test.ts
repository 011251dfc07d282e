import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseWith, parseYamlDocument } from "@lanegate/core";
import { readDocument, readText } from "@lanegate/host";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { scratchDir } from "#testing/scratch";
import { durationMsSchema } from "./primitives.js";

const schema = z.strictObject({
  lane: z.string(),
  profile: z.enum(["lab", "quick"]).optional(),
  idle: durationMsSchema.optional(),
  shape: z.strictObject({ topk: z.int(), hidden: z.int().optional() }).optional(),
  defines: z.record(z.string().regex(/^\w+$/, "expected a name"), z.int()).optional(),
  arm: z.union([z.string(), z.strictObject({ file: z.string() })]).optional(),
});

async function load(name, content) {
  const path = join(scratchDir(), name);
  writeFileSync(path, content);
  return parseWith(schema, await readDocument(path));
}

describe("reading a user's file", () => {
  const yaml = "# a lane\nlane: café “x”\nidle: 65s\n";
  const utf16 = (text) => Buffer.from(text, "utf16le");

  it.each([
    ["UTF-8", "a.yaml", yaml],
    ["a BOM and CRLF", "a.yaml", `\uFEFF${yaml.replaceAll("\n", "\r\n")}`],
    ["CR alone", "a.yaml", yaml.replaceAll("\n", "\r")],
    ["UTF-16 LE", "a.yaml", utf16(`\uFEFF${yaml}`)],
    ["UTF-16 LE with no BOM", "a.yaml", utf16(yaml)],
    ["UTF-16 BE", "a.yaml", utf16(`\uFEFF${yaml}`).swap16()],
    ["Windows-1252", "a.yaml", Buffer.from("lane: caf\xe9 \x93x\x94\nidle: 65 s\n", "latin1")],
    ["JSON with comments", "a.txt", '// a lane\n{"lane": "café “x”", "idle": "65000ms",}'],
  ])("gives the same for %s", async (_how, name, content) => {
    expect(await load(name, content)).toEqual({ lane: "café “x”", idle: 65_000 });
  });

  it("keeps the words of a command as they were typed, and leaves other numbers numbers", () => {
    const text =
      "command: [3.10, 0x10, 8, True]\nenv: { REV: &rev 1234e56 }\nid: 007\nscale: 2.50\nkwargs: { stop: 1.0 }";
    expect(parseYamlDocument(text, "a.yaml").value).toEqual({
      command: ["3.10", "0x10", 8, "True"],
      env: { REV: "1234e56" },
      id: "007",
      scale: 2.5,
      kwargs: { stop: 1 },
    });
  });

  it.each([
    [
      "a.yaml",
      "lane: x\nshape:\n  topk: 1\n  topK: 2\n",
      "a.yaml:4: shape.topK: unknown key `topK`; did you mean `topk`?",
    ],
    ["a.json", '{"lane": "x",\n"shape": {\n"topk": "8"}}', "a.json:3: shape.topk: expected number, received string"],
    ["a.yaml", "lane: x\nzzz: 1\n", "the keys here are lane, profile, idle, shape, defines, arm"],
    ["a.yaml", "lane: x\narm:\n  fiel: k.c\n", "a.yaml:3: arm.fiel: unknown key `fiel`; did you mean `file`?"],
    ["a.yaml", 'lane: x\nshape: { topk: "8" }', "received string; leave out the quotes"],
    ["a.yaml", "lane: 1234567\n", "received number; put it in quotes"],
    ["a.json", '{"lane": "x", "profile": " QUICK "}', "did you mean `quick`?"],
    ["a.yaml", "```yaml\nlane: x\n```\n", "a.yaml:1: invalid YAML: this is a Markdown fence"],
    ["a.json", '```json\n{"lane": "x"}\n```\n', "a.json:1: invalid JSON: this is a Markdown fence"],
    ["a.yaml", "lane:\u00a0x\nidle: 2s\n", "a.yaml:1: invalid YAML: a no-break space"],
    ["a.json", '{\n\u00a0\u00a0"lane": "x"}', "a.json:2: invalid JSON: a no-break space"],
    ["a.yaml", "- id:\u00a0x\n  prompt: y\n", "a.yaml:1: invalid YAML: a no-break space"],
    ["a.yaml", "lane: x\n---\nlane: y\n", "a.yaml:2: invalid YAML: a second document"],
    ["a.yaml", "lane: x\ndefines: { TILE:64 }\n", "expected a name; put a space after the colon"],
    ["a.yaml", "idle: 2s\n", "lane: is missing"],
    ["a.yaml", "lane: x\nidle: 65\n", "a.yaml:2: idle: expected a duration with its unit"],
    ["a.yaml", "lane: x\nlane: y\n", "a.yaml:2: invalid YAML"],
    ["a.yaml", "# nothing\n", "the file is empty"],
    ["a.yaml", `lane: ${"[".repeat(100)}${"]".repeat(100)}`, "nested deeper than 64"],
    ["a.yaml", `lane: ${"[".repeat(200_000)}`, "nested deeper than 64"],
    ["a.yaml", "#".repeat(2 << 20), "larger than the limit of 1 MiB"],
  ])("names the line and cause of mistake %#", async (name, content, message) => {
    await expect(load(name, content)).rejects.toThrow(message);
  });

  it("says why a file cannot be read", async () => {
    await expect(readText(join(scratchDir(), "none"))).rejects.toThrow("no such file");
    await expect(readText(scratchDir())).rejects.toThrow("it is a folder");
    await expect(readText("/dev/zero")).rejects.toThrow("larger than the limit");
  });
});
