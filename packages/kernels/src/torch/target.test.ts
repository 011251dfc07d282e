import fc from "fast-check";
import { expect, it } from "vitest";
import { parseArguments, parseTarget } from "./target.js";

it.each([
  ["my kernels/é.py:gather", "file", "my kernels/é.py", "gather"],
  ["~/k.py:Model.forward", "file", "~/k.py", "Model.forward"],
  ["vllm.layers.norm:rms_norm", "module", "vllm.layers.norm", "rms_norm"],
  ["a/_moe_C.abi3.so:_moe_C::moe_gather", "library", "a/_moe_C.abi3.so", "_moe_C.moe_gather"],
  ["libops.so.2:torch.ops._moe_C.moe_gather.out", "library", "libops.so.2", "_moe_C.moe_gather.out"],
  ["aten::add", "op", "", "aten.add"],
  ["torch.ops.aten.add.Tensor", "op", "", "aten.add.Tensor"],
])("reads %s", (text, kind, place, name) => {
  expect(parseTarget(text)).toEqual({ kind, place, name, written: undefined });
  expect(parseTarget(`${text}(a, 1)`)).toEqual({ kind, place, name, written: "a, 1" });
});

it.each(["sharded", "gather.cu", "dir/gather.c", "k.py", "lib.so"])("leaves %s to others", (text) => {
  expect(parseTarget(text)).toBeNull();
});

it("reads arguments as Python writes them", () => {
  expect(parseArguments("out, -256, None, constructor, eps = 1e-6, fast=True,")).toEqual({
    args: ["out", -256, null, "constructor"],
    kwargs: { eps: 1e-6, fast: true },
  });
  expect(() => parseArguments("x, [1, 2]")).toThrow("`[1` is no name or number");
});

it("reads any text as an arm, leaves it to others, or refuses it in words", () => {
  const pieces = fc.constantFrom(..."k.py:f lib.so: aten::add . : ( ) , = é 1e-6 - None x [ \\".split(" "), " ", "\n");
  const property = fc.property(fc.string({ unit: pieces, maxLength: 12 }), (text) => {
    const target = parseTarget(text);
    if (target !== null) expect(text.replace("::", ".")).toContain(target.name.split(".").at(-1));
    try {
      const { args, kwargs } = parseArguments(target?.written ?? text);
      for (const value of [...args, ...Object.values(kwargs)]) expect(String(value)).toMatch(/^(?!NaN$)[\w.+-]+$/);
    } catch (error) {
      expect(error).toMatchObject({ code: "invalid_arm" });
    }
  });
  fc.assert(property, { seed: 10, numRuns: 500 });
});
