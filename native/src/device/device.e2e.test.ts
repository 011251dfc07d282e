import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { describeBackends } from "#testing/backends";
import {
  compileKernel,
  type Device,
  type Kernel,
  listDevices,
  loadBuiltin,
  openDevice,
  planBuiltin,
} from "../index.js";
import { inChild } from "../testing/child.js";

const ADD = {
  cpu: "void add(float *v, float by, int n) { for (int i = 0; i < n; i++) v[i] += by * FACTOR; }",
  cuda: "__global__ void add(float *v, float by, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) v[i] += by * FACTOR; }",
  opencl:
    "kernel void add(global float *v, float by, int n) { int i = get_global_id(0); if (i < n) v[i] += by * FACTOR; }",
};

describeBackends("a device", (backend) => {
  let device: Device;
  let binary: Uint8Array;
  let kernel: Kernel;
  beforeAll(() => {
    device = openDevice(backend);
    binary = compileKernel({
      backend,
      text: ADD[backend],
      path: "add",
      entry: "add",
      defines: { FACTOR: "(1 + 1)" },
    }).binary;
    kernel = device.load(binary, "add");
  });
  afterAll(() => device.close());

  it("moves and fills the bytes of a slice, and no others", () => {
    const buffer = device.allocate(12);
    buffer.fill(0xa1b2);
    buffer
      .slice(2, 8)
      .slice(1, 4)
      .upload(Uint8Array.of(9, 1, 2, 3).subarray(1));
    buffer.slice(8, 2).fill(0);
    expect(Buffer.from(buffer.download(new Uint8Array(12))).toString("hex")).toBe("b2a1b2010203b2a10000b2a1");
  });

  it("repeats a cycle on a slice, and counts what it issued", () => {
    const buffer = device.allocate(1024 + 32);
    buffer.fill(0);
    const launch = { kernel, args: [buffer.slice(1024, 32), { f32: 0.25 }, { i32: 7 }], grid: [2], block: [4] };
    const cycle = device.record([launch, launch]);
    const before = kernel.launchCount();
    expect(device.profile(() => cycle.time(3))).toBeGreaterThan(0);
    expect([...buffer.slice(1020, 36).download(new Float32Array(9))]).toEqual([0, 3, 3, 3, 3, 3, 3, 3, 0]);
    expect(kernel.launchCount() - before).toBe(6);
    const geometry = backend === "cpu" ? { grid: [1, 1, 1], block: [1, 1, 1] } : { grid: [2, 1, 1], block: [4, 1, 1] };
    expect(cycle.issued()).toEqual([0, 1].map(() => ({ entry: "add", ...geometry })));
    expect(cycle.mode).toBe(backend === "cuda" ? "graph" : "eager");
  });

  it("keeps a released buffer for a cycle that uses it, and refuses it otherwise", () => {
    const buffer = device.allocate(1 << 22);
    const launch = { kernel, args: [buffer, { f32: 1 }, { i32: 1 }] };
    const cycle = device.record([launch]);
    buffer.release();
    expect(cycle.time(1)).toBeGreaterThanOrEqual(0);
    expect(() => buffer.fill(0)).toThrow("after its release");
    expect(() => device.run([launch])).toThrow("was released");
    cycle.release();
    expect(() => cycle.time(1)).toThrow("after its release");
  });

  it("refuses bad ranges, arguments and binaries", () => {
    const buffer = device.allocate(1024);
    const other = openDevice("cpu");
    const run = (first: unknown, extra = {}) =>
      device.run([{ kernel, args: [first as never, { f32: 1 }, { i32: 1 }], ...extra }]);
    expect(() => buffer.slice(1000, 25)).toThrow("from 0 to 24, not 25");
    expect(() => buffer.upload(new Uint8Array(1025))).toThrow("bytes to upload");
    expect(() => buffer.download(new Uint16Array(513))).toThrow("bytes to download");
    expect(() => buffer.slice(1, 2).fill(0)).toThrow("even offset");
    expect(() => device.allocate(2 ** 52)).toThrow(expect.objectContaining({ code: "out_of_memory" }));
    expect(() => run(other.allocate(4))).toThrow("not from this device");
    expect(() => run(3)).toThrow("must be a buffer");
    expect(() => run(buffer, { grid: [0] })).toThrow("size of grid");
    expect(() => run(buffer.slice(4, 4), { alignmentBytes: 16 })).toThrow("multiple of 16 bytes");
    expect(() => device.record([{ kernel, args: [new Float32Array(1)] }])).toThrow("Only `run` on the CPU");
    expect(() => device.load(binary, "subtract")).toThrow(expect.objectContaining({ code: "no_such_kernel" }));
    expect(() => device.load(Buffer.alloc(99, "x"), "add")).toThrow(expect.objectContaining({ code: "load_failed" }));
    expect(() => openDevice(backend, 99)).toThrow(`no ${backend} device 99; found 0 (`);
    if (backend !== "cpu") expect(() => device.run([{ kernel, args: [buffer] }])).toThrow("takes 3 arguments");
    other.close();
  });

  it("probes itself", () => {
    expect(device.keepsSubnormals()).toBe(true);
    expect(device.record([device.emptyLaunch()]).issued()).toMatchObject([{ entry: "probe_empty" }]);
    device.flushCache();
    for (const rate of Object.values(device.measureBandwidth())) expect(rate > 1e7 && rate < 1e14).toBe(true);
  });

  if (backend !== "opencl") return;
  it.runIf(listDevices(backend)[0]?.kind === "cpu")("does not take a CPU driver's 0 for a count of spills", () => {
    expect(device.emptyLaunch().kernel.resources.spillBytes).toBeNull();
  });

  it("lists each of several PoCL devices", async () => {
    const script = `console.log(native.listDevices("opencl").filter((d) => d.architecture.startsWith("Portable")).length)`;
    const [one, two] = await Promise.all(["cpu", "cpu cpu"].map((POCL_DEVICES) => inChild(script, { POCL_DEVICES })));
    expect(Number(two?.stdout)).toBe(2 * Number(one?.stdout));
  });
});

describe("the CPU", () => {
  it("leaves its threads asleep after a cycle", async () => {
    const device = openDevice("cpu", 0, { threads: 4 });
    const plan = planBuiltin("scale-add", { device: device.info, shape: { tokens: 64, topk: 1, hidden: 4096 } });
    const buffers = [0, 1, 2].map(() => device.allocate(2 * 64 * 4096));
    const args = [...buffers, { f32: 1 }, { i32: 64 }, { i32: 4096 }];
    device.record([{ kernel: loadBuiltin(device, plan), args, ...plan.geometry }]).time(50);
    await sleep(50);
    const before = process.cpuUsage();
    await sleep(500);
    const { user, system } = process.cpuUsage(before);
    expect(user + system).toBeLessThan(50_000);
    device.close();
  });

  it("tells when a library has turned subnormals off", async () => {
    const text =
      process.arch === "x64"
        ? "void flush(void) { __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000); }"
        : 'void flush(void) { __asm__ volatile("msr fpcr, %0" :: "r"(1L << 24)); }';
    const { stdout } = await inChild(`
      const device = native.openDevice("cpu");
      const { binary } = native.compileKernel({ backend: "cpu", path: "f.c", entry: "flush", text: ${JSON.stringify(text)} });
      device.run([{ kernel: device.load(binary, "flush"), args: [] }]);
      console.log(device.keepsSubnormals());`);
    expect(stdout).toBe("false\n");
  });

  it("can be listed several times", async () => {
    const { stdout } = await inChild(`console.log(native.openDevice("cpu", 2).info.index)`, {
      LANEGATE_CPU_DEVICES: "3",
    });
    expect(stdout).toBe("2\n");
  });
});

it("says how to get a missing driver", async () => {
  const env = { LANEGATE_OPENCL_LIBRARY: "/no/loader.so", CUDA_VISIBLE_DEVICES: "" };
  const script = `for (const b of ["opencl", "cuda"]) try { native.openDevice(b) } catch (e) { console.log(e.code, e.message) }`;
  expect((await inChild(script, env)).stdout.split("\n")).toEqual([
    expect.stringMatching(/^backend_unavailable .*\/no\/loader.so.*intel-opencl-icd/),
    expect.stringMatching(/^backend_unavailable .*NVIDIA card/),
    "",
  ]);
});
