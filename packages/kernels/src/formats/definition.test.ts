import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { prepareDefinition } from "./definition.js";

const tensor = { shape: ["n"], dtype: "float32" };
const DEFINITION = {
  name: "d",
  axes: { n: { type: "var" } },
  inputs: { x: tensor },
  outputs: { y: tensor },
  reference: "pass",
};
const LINE = { uuid: "a", axes: { n: 4 }, inputs: {} };

function prepare(definition, text) {
  const baseDir = scratchDir();
  writeFileSync(join(baseDir, "d.json"), JSON.stringify({ ...DEFINITION, ...definition }));
  writeFileSync(join(baseDir, "d.jsonl"), text);
  return prepareDefinition("d.json", { section: { problem: "d.json" }, baseDir });
}

describe("a definition", () => {
  it("is the same however its workloads were saved", async () => {
    const [clean, other] = [`${JSON.stringify(LINE)}\n`, `\uFEFF\r\n${JSON.stringify(LINE)}\r\n\r\n`];
    expect((await prepare({}, Buffer.from(other, "utf16le"))).hashes).toEqual((await prepare({}, clean)).hashes);
  });

  it("names the line of its workloads that is cut short", async () => {
    await expect(prepare({}, `${JSON.stringify(LINE)}\n{"uuid":`)).rejects.toThrow("d.jsonl:2: the JSON ends early");
  });

  it.each([
    [{ op_type: "sampling" }, LINE, "sampling is judged by its distribution"],
    [{ inputs: { x: { ...tensor, shape: ["m"] } } }, LINE, "there is no axis `m`"],
    [{}, { ...LINE, axes: {} }, "d.jsonl:1: it gives no value for the axis `n`"],
    [{}, { definition: "other", workload: LINE }, "holds no workload of d"],
    [{}, { ...LINE, inputs: { x: { type: "safetensors", path: "./blob/x.st", tensor_key: "x" } } }, "file ./blob/x.st"],
  ])("with %j and %j is refused: %s", async (definition, line, message) => {
    await expect(prepare(definition, JSON.stringify(line))).rejects.toThrow(message);
  });
});
