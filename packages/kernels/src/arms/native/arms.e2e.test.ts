import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "@lanegate/host";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { prepareLane } from "../../lane/prepare.js";
import { checkKernel } from "../../quick/check.js";
import { EXAMPLES, small, WHERE } from "../../testing/lane.js";
import { geometryOf } from "./geometry.js";

const SOURCE = readFileSync(join(EXAMPLES, "gather.c"), "utf8");
const planOf = async (keys: object) =>
  (await prepareLane({ ...WHERE, section: small(keys), profile: "quick", audit: false })).plan;

function write(name: string, content: string | Buffer, dir = scratchDir()): string {
  writeFileSync(join(dir, name), content);
  return join(dir, name);
}

describe("a source file", () => {
  it("is the same candidate wherever and however it was saved", async () => {
    const utf16 = Buffer.from(`\uFEFF${SOURCE.replaceAll("\n", "\r\n")}`, "utf16le");
    const [clean, saved] = [
      await planOf({ candidate: "gather.c" }),
      await planOf({ candidate: write("my kernel.c", utf16) }),
    ];
    expect(saved.candidate.sha256).toBe(clean.candidate.sha256);
    expect(clean.cards[0]?.candidate).toMatchObject({
      identity: { compiler: expect.any(String), source_sha256: expect.any(String) },
      load: { compiler_flags: expect.arrayContaining(["-O3", "-ffp-contract=off"]) },
    });
  });

  it("is another candidate when a header of its own changes", async () => {
    const dir = scratchDir();
    const candidate = write("k.c", `#include "tile.h"\n${SOURCE}`, dir);
    write("tile.h", "#define TILE 8", dir);
    const before = await planOf({ candidate });
    write("tile.h", "#define TILE 16", dir);
    expect((await planOf({ candidate })).candidate.sha256).not.toBe(before.candidate.sha256);
  });

  it("shows the compiler's errors as they are", async () => {
    const failure = planOf({ candidate: write("k.c", "void moe_gather(void) {\n  oops;\n}\n") });
    await expect(failure).rejects.toMatchObject({
      kind: "input",
      message: expect.stringMatching(/k\.c:2:\d+: error: .*oops/),
    });
  });

  it("may be built by its owner", async () => {
    const library = join(scratchDir(), "k.so");
    await runProgram(["cc", "-shared", "-fPIC", "-ffp-contract=off", join(EXAMPLES, "gather.c"), "-o", library], {
      timeoutMs: 60_000,
    });
    expect((await checkKernel(small({ candidate: library }), WHERE)).verdict).toBe("pass");
  });
});

it.each([
  [{ candidate: "shraded" }, "did you mean `sharded`?"],
  [{ candidate: "missing.c" }, "no such file"],
  [{ candidate: "gather.c", op: "gather-finalize" }, "it has `moe_gather`, which is for the op gather"],
  [{ candidate: "finalize", op: "gather" }, "computes gather-finalize, not gather"],
  [{ candidate: "gather.cu", backend: "cpu" }, "is for the cuda backend, not cpu"],
  [{ candidate: { kernel: "sharded", route_maps: "any" } }, "takes only the canonical route map"],
  [{ candidate: { kernel: "sharded", flags: "-O2" } }, "takes no `flags`"],
  [{ candidate: { kernel: "tuned", defines: { vector_bits: "wide" } } }, "takes a number as vector_bits, not `wide`"],
  [{ candidate: "sharded", timing: { mode: "graph" } }, "no graph replay"],
])("refuses %j", async (keys, cause) => {
  await expect(planOf(keys)).rejects.toMatchObject({ kind: "input", message: expect.stringContaining(cause) });
});

describe("launch formulas", () => {
  const gather = { op: "gather", dtype: "bf16", tokens: 8, topk: 10, hidden: 3000, scale: 2.5 } as const;
  const gridOf = (formula: string) =>
    geometryOf({ kernel: "k.cu", defines: { BLOCK: 128 }, launch: { grid: [formula], block: [1] } }, gather).grid;

  it("use the shape and the defines", () => {
    expect(gridOf("min(tokens * ceil(hidden / BLOCK), 1000) - topk")).toEqual([182]);
    expect(geometryOf({ kernel: "k.cu" }, gather)).toEqual({ grid: [8], block: [256] });
  });

  it.each([
    ["hidden / BLOCK", "round it with ceil()"],
    ["hiden", "did you mean `hidden`?"],
    ["tokens - 8", "it is 0"],
    ["constructor(1)", "unknown function"],
    ["tokens *", "launch `tokens *`"],
  ])("refuse %s", (formula, cause) => {
    expect(() => gridOf(formula)).toThrow(cause);
  });

  it("give a whole number above 0 or a refusal, whatever is written", () => {
    const pieces = fc.constantFrom(..."tokens BLOCK ceil( min( max ( ) , + - * / % 0 7 1e99 .5 ' [ ? this".split(" "));
    const property = fc.property(fc.string({ unit: pieces, minLength: 1, maxLength: 8 }), (formula) => {
      try {
        expect(String(gridOf(formula))).toMatch(/^[1-9]\d*$/);
      } catch (error) {
        expect(error).toMatchObject({ code: "invalid_arm" });
      }
    });
    fc.assert(property, { seed: 10, numRuns: 500, examples: [["(".repeat(100_000)]] });
  });
});
