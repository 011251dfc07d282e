import { expect, it } from "vitest";
import { hasDevice, works } from "#testing/backends";
import { describeNeeding } from "#testing/needs";
import { compileCallable, describeCompiler } from "../index.js";

function declared(backend: string, path: string, entry: string, text: string, defines = {}) {
  const { parameters } = compileCallable({ backend, path, entry, text, defines }, { architecture: "sm_90" });
  return parameters?.map(({ type, name }) => `${type} ${name}`.replace(/ ?\* ?/, " *"));
}

it("reads C's parameters as the preprocessor leaves them", () => {
  const text = `#if WIDE
typedef double real;
#else
typedef float real;
#endif
#define KERNEL(name) void name(int n, const real x[n], /* (a, b) */ real eps)
KERNEL(k);
KERNEL(k) {}`;
  expect(declared("cpu", "k.c", "k", text, { WIDE: 1 })).toEqual(["int n", "const double *x", "double eps"]);
});

it("reads those of a C++ template from the compiler, and none of an overloaded function", () => {
  const text =
    "namespace llm { template <class T> void k(T *x, T eps = T(1)) {} }\nvoid two(int) {}\nvoid two(float) {}";
  expect(declared("cpu", "k.cpp", "llm::k<double>", text)).toEqual(["double *x", "double eps"]);
  expect(declared("cpu", "k.cpp", "two", text)).toBeUndefined();
});

describeNeeding(
  "NVRTC",
  works(() => describeCompiler("cuda")),
  "CUDA",
  () => {
    const text = "template <class T> __global__ void k(T *out, const T *__restrict__ x, double eps) {}";

    it("instantiates a template, and finds it", () => {
      expect(declared("cuda", "k.cu", "k<float>", text)).toEqual(["float *out", "const float *x", "double eps"]);
      const source = { backend: "cuda", path: "k.cu", entry: "k<int>", text } as const;
      expect(compileCallable(source, { architecture: "sm_90" }).symbol).toMatch(/^_Z1kIiE/);
    });

    it("asks for a template's arguments", () => {
      expect(() => declared("cuda", "k.cu", "k", text)).toThrow("k.cu has no one function `k`");
    });
  },
);

describeNeeding("an OpenCL device", hasDevice("opencl"), "OpenCL", () => {
  it("tells a local array from a buffer", () => {
    const text = "typedef long index;\nkernel void k(global float *out, local float *sums, index n) {}";
    expect(declared("opencl", "k.cl", "k", text)).toEqual(["float *out", "__local float *sums", "long n"]);
  });
});
