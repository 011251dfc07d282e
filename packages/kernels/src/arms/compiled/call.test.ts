import { describe, expect, it } from "vitest";
import { callOf, swapWarnings } from "./call.js";
import { splitList } from "./formula.js";
import { parseLaunch } from "./launch.js";
import { unusedDefineWarnings, wordsOf } from "./sources.js";
import { parseCompiled } from "./target.js";

const CASE = {
  tensors: [
    { name: "out", dtype: "float32", shape: [3, 1000], role: "output" },
    { name: "x", dtype: "bfloat16", shape: [3, 1000], strides: [1, 3], role: "input" },
    { name: "ids", dtype: "int64", shape: [3], role: "input" },
  ],
  values: { n: "1000", eps: "1e-60", seed: "18446744073709551615", bias: "None", window: "(2, 5)", mode: "'tanh'" },
};
const ARM = { kernel: "k.cu:k", defines: { BLOCK: 128 } };

function callee(declared: string[] | null, written?: string) {
  const parameters = declared?.map((text) => ({ type: text.replace(/\w+$/, "").trim(), name: /\w+$/.exec(text)[0] }));
  return { entry: "k", parameters: parameters ?? null, written: written && splitList(written), launch: null };
}
const second = (type: string, text: string) =>
  callOf(ARM, callee(["float *out", `${type} p`], `out, ${text}`), CASE).args[1];

describe("an argument", () => {
  it.each([
    ["long unsigned int", "seed", { dtype: "uint64", value: "18446744073709551615" }],
    ["signed long", "n * n * n * 10", { dtype: "int64", value: "10000000000" }],
    ["const double &", "eps", { dtype: "float64", value: "1e-60" }],
    ["float", "1 / sqrt(n / 10)", { dtype: "float32", value: "0.1" }],
    ["uint", "cdiv(x.numel(), BLOCK)", { dtype: "uint32", value: "24" }],
    ["int", "x.stride(-1) + out.stride(0) + x.shape[0] + window[1]", { dtype: "int32", value: "1011" }],
    ["_Bool", "True", { dtype: "bool", value: "1" }],
    ["const __nv_bfloat162 *", "x", { tensor: "x" }],
    ["const unsigned short int *restrict", "x", { tensor: "x" }],
    ["uint4 *", "x", { tensor: "x" }],
    ["void *", "ids", { tensor: "ids" }],
    ["float *", "pointer(x)", { tensor: "x" }],
    ["float *", "bias", { tensor: null }],
    ["float *", "scratch(4 * n)", { scratch_bytes: 4000 }],
    ["__local float*", "local(4 * BLOCK)", { local_bytes: 512 }],
    ["sycl::queue &", "q", { queue: "object" }],
    ["CUstream_st*", "stream", { stream: true }],
  ])("of type %s takes %s", (type, text, expected) => {
    expect(second(type, text)).toEqual(expected);
  });

  it.each([
    ["int", "eps", "that takes int32, and 1e-60 is no whole number"],
    ["int", "n * n * n * 10", "10000000000 does not fit int32"],
    ["unsigned long", "-1", "-1 does not fit uint64"],
    ["float", "eps", "1e-60 does not fit float32"],
    ["int", "int64(n)", "that takes int32, not int64"],
    ["int", "x", "that takes a number"],
    ["int", "mode", "`mode` is 'tanh', which is no number"],
    ["float *", "n", "that takes a tensor"],
    ["const float *", "x", "that points to float32, and the tensor holds bfloat16"],
    ["const __half *", "x", "that points to float16"],
    ["const int *", "ids", "that points to int32, and the tensor holds int64"],
    ["const float *", "out", "that is const"],
    ["long *", "idz", "did you mean `ids`?"],
    ["__local float*", "n", "local(bytes)"],
    ["Params", "n", "`Params p` of k is of a type that cannot be passed"],
  ])("of type %s refuses %s", (type, text, cause) => {
    expect(() => second(type, text)).toThrow(cause);
  });
});

describe("a call", () => {
  it("goes by the parameters' names where no arguments are written, and leaves out the queue", () => {
    const declared = ["sycl::queue *q", "float *out", "int n"];
    const args = [{ queue: "pointer" }, { tensor: "out" }, { dtype: "int32", value: "1000" }];
    expect(callOf(ARM, callee(declared), CASE).args).toEqual(args);
    expect(callOf(ARM, callee(declared, "out, n"), CASE).args).toEqual(args);
  });

  it.each([
    [["float *out", "int n"], "out", "k(float * out, int n) takes 2 arguments, and is given 1"],
    [["float *out", "int cols"], undefined, "nothing is named as `int cols`"],
    [["void *x"], "x", "k must write `out`"],
    [null, "out, n", "its type is not known"],
  ])("of %j refuses (%s)", (declared, written, cause) => {
    expect(() => callOf(ARM, callee(declared, written), CASE)).toThrow(cause);
  });

  it("warns of two arguments that have changed places", () => {
    expect(swapWarnings(callee(["int rows", "int n"], "n, rows"))).toEqual([
      expect.stringContaining("`n` as its `rows`"),
    ]);
    expect(swapWarnings(callee(["int n", "int k"], "rows, n"))).toEqual([]);
  });

  it("works out its launch for the case", () => {
    const { entry, launch, written } = parseCompiled(
      "my dir/k.cu:llm::k<float, 4><<<dim3(cdiv(n, 64), 2), (n / 10) * 2, 4 * n>>>(out)",
    );
    expect([entry, written]).toEqual(["llm::k<float, 4>", "out"]);
    const { geometry } = callOf(ARM, { ...callee(["float *out"], written), launch: parseLaunch(launch) }, CASE);
    expect(geometry).toEqual({ grid: [16, 2], block: [200], shared_bytes: 4000 });
  });
});

it.each(["ops.so:ns::op", "ops.so:ns.op", "k.py:mod.c", "sharded"])("leaves %s to others", (kernel) => {
  expect(parseCompiled(kernel)).toBeNull();
});

it("warns of a define that only a comment mentions, however it was given", () => {
  const words = wordsOf({ text: "// TIEL, WIDE\nint a[TILE];", headers: ["#if DEEP\n#endif"] });
  const defines = { TIEL: 1, TILE: 2, DEEP: "INNER", INNER: 1, BLOCK: 4 };
  const arm = { kernel: "k.cu:k<<<1, BLOCK>>>", defines, flags: ["-D", "WIDE=1", "-DNDEBUG"] };
  expect(unusedDefineWarnings(arm, "k.cu", words)).toEqual([
    "`TIEL` was not found in k.cu, so its value may change nothing; did you mean `TILE`?",
    expect.stringMatching(/^`WIDE` was not found/),
  ]);
});
