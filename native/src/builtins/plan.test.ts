import { expect, it } from "vitest";
import { type BuiltinRequest, planBuiltin } from "../index.js";

const LAGUNA = { tokens: 8, topk: 10, hidden: 3072 };
const HOPPER = { device: { backend: "cuda", architecture: "sm_90" }, shape: LAGUNA } as const;

it.each(["cuda", "opencl"] as const)("gives the lab's geometry on %s", (backend) => {
  const geometry = (name: string) =>
    planBuiltin(name, { device: { backend, architecture: "" }, shape: LAGUNA }).geometry;
  expect(["control", "sharded", "finalize"].map(geometry)).toMatchObject([
    { grid: [8], block: [256] },
    { grid: [48], block: [64] },
    { grid: [8], block: [256] },
  ]);
});

it("uses dependent launch only where the card has it", () => {
  const ampere = { ...HOPPER, device: { backend: "cuda", architecture: "sm_86" } } as const;
  expect([HOPPER, ampere].map((request) => planBuiltin("tuned", request).geometry.dependent)).toEqual([true, false]);
  expect(() => planBuiltin("tuned", { ...ampere, parameters: { dependent: 1 } })).toThrow("needs sm_90");
});

it("hashes what makes a kernel the one it is", () => {
  const hash = (name: string, change: Partial<BuiltinRequest> = {}) =>
    planBuiltin(name, { ...HOPPER, ...change }).sha256;
  const others = [
    hash("tuned-finalize"),
    hash("tuned", { dtype: "fp16" }),
    hash("tuned", { parameters: { threads: 64 } }),
  ];
  expect(new Set([hash("tuned"), ...others]).size).toBe(4);
  expect(hash("tuned", { parameters: planBuiltin("tuned", HOPPER).parameters })).toBe(hash("tuned"));
});

it.each<[string, Partial<BuiltinRequest>, string]>([
  ["tunde", {}, 'no built-in kernel "tunde"'],
  ["control", { parameters: { threads: 64 } }, 'no parameter "threads"'],
  ["tuned", { parameters: { columns: 3 } }, "one of 1, 2, 4, 8"],
  ["tuned", { parameters: { columns: 8 }, shape: { ...LAGUNA, hidden: 12 } }, "does not divide hidden=12"],
  ["tuned", { shape: { ...LAGUNA, topk: 1.5 } }, "topk must be a whole number"],
  ["tuned", { shape: { ...LAGUNA, tokens: 2 ** 30 } }, "may be at most"],
])("refuses %s with %j", (name, change, message) => {
  expect(() => planBuiltin(name, { ...HOPPER, ...change })).toThrow(message);
});
