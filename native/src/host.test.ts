import { availableParallelism } from "node:os";
import { expect, it } from "vitest";
import { countCpuEvents, moveToCpu } from "./index.js";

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
