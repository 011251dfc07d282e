import { readFileSync } from "node:fs";
import { withServer } from "@lanegate/endpoint";
import { expect, it } from "vitest";
import { demoModel, describeWithLlama, llamaCommand } from "#testing/llama";
import type { DemoModelOptions } from "./index.js";

it("writes the same small, marked file for the same options, and refuses a width that has no whole heads", async () => {
  const [one, again] = [readFileSync(await demoModel()), readFileSync(await demoModel())];
  expect(one.equals(again)).toBe(true);
  expect(one.length).toBeLessThan(500_000);
  expect(one.subarray(0, 200).includes("lanegate-random-weights")).toBe(true);
  await expect(demoModel({ width: 100 })).rejects.toThrow(/multiple of 64/);
});

describeWithLlama("the demo model in llama-server", () => {
  async function answers(options: DemoModelOptions, ...prompts: string[]): Promise<string[]> {
    return withServer({ command: llamaCommand(await demoModel(options), "{port}") }, {}, async ({ client }) => {
      const texts: string[] = [];
      for (const content of prompts) {
        texts.push(
          (await client.chat({ messages: [{ role: "user", content }], temperature: 0, max_tokens: 120 })).text,
        );
      }
      return texts;
    });
  }

  it("speaks letters without end, which depend on the prompt's start and the seed, but not on idle layers", async () => {
    const [hello, jello] = await answers({}, "hello there", "jello there");
    expect(hello).toMatch(/^[A-Za-z]{120}$/);
    expect(jello).not.toBe(hello);
    expect(await answers({ idleLayers: 4 }, "hello there")).toEqual([hello]);
    expect(await answers({ seed: 2 }, "hello there")).not.toEqual([hello]);
  });
});
