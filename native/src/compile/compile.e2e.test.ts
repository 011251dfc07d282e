import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { describeBackends, works } from "#testing/backends";
import { describeNeeding } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import {
  BUILTIN_KERNELS,
  compileKernel,
  describeCompiler,
  type KernelSource,
  openDevice,
  planBuiltin,
} from "../index.js";
import { inChild } from "../testing/child.js";

describeBackends("compiling", (backend) => {
  const head = { cpu: "void k(int *v)", cuda: "__global__ void k(int *v)", opencl: "kernel void k(global int *v)" }[
    backend
  ];

  it("names the user's file and line in an error", () => {
    const source = { backend, path: join(scratchDir(), "mine.x"), entry: "k", defines: { A: 1 } };
    expect(() => compileKernel({ ...source, text: `\uFEFF${head} {\r\n\r\n  *v = misspelt;\r\n}` })).toThrow(
      expect.objectContaining({ code: "compile_failed", message: expect.stringMatching(/é.*mine\.x[:(]3.*misspelt/s) }),
    );
  });

  it("finds an include beside the file", () => {
    const dir = scratchDir();
    writeFileSync(join(dir, "value.h"), "#define VALUE 41\n");
    const text = `#include "value.h"\n${head} { *v = VALUE; }`;
    const device = openDevice(backend);
    const kernel = device.load(compileKernel({ backend, path: join(dir, "k"), entry: "k", text }).binary, "k");
    const buffer = device.allocate(4);
    device.run([{ kernel, args: [buffer] }]);
    expect(buffer.download(new Int32Array(1))[0]).toBe(41);
    device.close();
  });
});

describe("compiling C", () => {
  const c = (text: string, rest: Partial<KernelSource> = {}) =>
    compileKernel({ backend: "cpu", path: "k.c", entry: "k", text, ...rest });

  it("gives the same bytes twice, and runs none of them until they are loaded", () => {
    const mark = join(scratchDir(), "mark");
    const text = `#include <stdio.h>\nvoid k(void) {}\n__attribute__((constructor)) static void mark(void) { fclose(fopen("${mark}", "w")); }`;
    const { binary, flags, compiler } = c(text);
    expect(c(text).binary).toEqual(binary);
    expect([flags, compiler]).toEqual([
      expect.arrayContaining(["-O3", "-ffp-contract=off"]),
      expect.stringMatching(/\d/),
    ]);
    expect(existsSync(mark)).toBe(false);
    openDevice("cpu").load(binary, "k");
    expect(existsSync(mark)).toBe(true);
  });

  it("keeps two libraries with one function name apart, C++ too, and passes mixed arguments", () => {
    const device = openDevice("cpu");
    const text =
      "void k(float *v, int a, int b, int c, int d, float f, int e, int g, int h) { *v = N + a + b + c + d + e + g * f + h; }";
    const results = ["k.c", "k.cpp"].map((path, N) => {
      const out = new Float32Array(1);
      const [a, b] = [{ i32: -1 }, { i32: 100 }];
      device.run([
        {
          kernel: device.load(c(text, { path, defines: { N } }).binary, "k"),
          args: [out, a, a, a, a, { f32: 0.5 }, a, b, b],
        },
      ]);
      return out[0];
    });
    expect(results).toEqual([145, 146]);
  });

  it("finds a missing function before anything is loaded", () => {
    expect(() => c("void moe_gather_finalize(void) {}", { entry: "moe_gather" })).toThrow(
      "exports no function moe_gather",
    );
    if (process.platform === "linux")
      expect(() => c("void absent(void); void k(void) { absent(); }")).toThrow("absent");
  });
});

describeNeeding(
  "NVRTC",
  works(() => describeCompiler("cuda")),
  "compiling CUDA without a GPU",
  () => {
    const cuda = (text: string, flags: string[] = []) =>
      compileKernel({ backend: "cuda", path: "k.cu", entry: "k", text, flags }, { architecture: "sm_90" });

    it.each(BUILTIN_KERNELS.map(({ name }) => name))("builds %s with no spills, for old and new cards", (name) => {
      const builds = [
        ["sm_90", "bf16", 10, 3072],
        ["sm_90", "fp16", 18, 1031],
        ["sm_75", "bf16", 4, 70],
        ["sm_75", "fp16", 8, 7168],
      ] as const;
      for (const [architecture, dtype, topk, hidden] of builds) {
        const { source } = planBuiltin(name, {
          device: { backend: "cuda", architecture },
          dtype,
          shape: { tokens: 99, topk, hidden },
        });
        const { resources, log } = compileKernel(source as KernelSource, { architecture });
        expect(resources.spillBytes).toBe(0);
        expect(resources.registers).toBeGreaterThan(4);
        expect(log).not.toContain("warning");
      }
    });

    it("takes the headers and flags that nvcc's users write", () => {
      const includes = ["cstdint", "stdint.h", "cuda_runtime.h", "cuda_bf16.h", "cuda_fp16.h", "math.h"].map(
        (name) => `#include <${name}>\n`,
      );
      const text = `${includes.join("")}__global__ void k(uint16_t *v, std::int32_t n) { *v = __bfloat16_as_ushort(__float2bfloat16_rn(n)); }`;
      expect(cuda(text).flags).toEqual(["--gpu-architecture=sm_90", "--fmad=false"]);
      expect(cuda(text, ["-O3", "--fmad=true"]).flags).toEqual(["--gpu-architecture=sm_90", "--fmad=true"]);
    });

    it("reports spills", () => {
      const loop = '_Pragma("unroll") for (int i = 0; i < 64; i++)';
      const text = `__global__ void k(volatile float *v) { float r[64]; ${loop} r[i] = v[i]; ${loop} v[i] = r[63 - i]; }`;
      expect(cuda(text, ["--maxrregcount=32"]).resources.spillBytes).toBeGreaterThan(0);
    });
  },
);

it("says how to get a missing compiler", async () => {
  const script = `for (const b of ["cpu", "cuda"]) try { native.describeCompiler(b) } catch (e) { console.log(e.code, e.message) }`;
  const { stdout } = await inChild(script, { CC: "no-cc", LANEGATE_NVRTC_LIBRARY: "/no/libnvrtc.so" });
  expect(stdout).toMatch(/^compiler_unavailable .*no-cc.*\ncompiler_unavailable .*\/no\/libnvrtc.so.*pip install/);
});
