import { availableParallelism } from "node:os";
import { expect, it } from "vitest";
import { countCpuEvents, moveToCpu } from "./index.js";
import { inChild } from "./testing/child.js";

it("keeps a kernel's printing off the claimed stdout, even if it then crashes", async () => {
  const result = await inChild(`
    import { writeSync } from "node:fs";
    const text = '#include <stdio.h>\\nvoid k(volatile char *v) { printf("noise"); for (;;) *v++ = 0; }';
    const device = native.openDevice("cpu");
    const kernel = device.load(native.compileKernel({ backend: "cpu", path: "k.c", entry: "k", text }).binary, "k");
    writeSync(native.claimStdout(), "protocol");
    device.run([{ kernel, args: [device.allocate(16)] }]);`);
  expect(result).toMatchObject({ stdout: "protocol", stderr: "noise", signal: expect.stringMatching(/SEGV|BUS/) });
});

it("leaves a moved thread free to use every CPU", () => {
  const before = availableParallelism();
  moveToCpu(5);
  expect(availableParallelism()).toBe(before);
});

it("counts the events of the work alone, or says that it cannot", () => {
  const idle = countCpuEvents(() => {});
  const busy = countCpuEvents(() => new Uint8Array(1 << 26).fill(1));
  if (idle.page_faults === null) expect(busy.page_faults).toBeNull();
  else expect(busy.page_faults).toBeGreaterThan(idle.page_faults);
});
