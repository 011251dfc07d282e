import fc from "fast-check";
import { expect, it } from "vitest";
import { countersBetween } from "../telemetry/metrics.js";
import { llamaLogTally } from "./llama-log.js";
import { ninferStageReader } from "./ninfer-stage.js";

it("finds llama-server's restore among any other lines, and none in a prompt", () => {
  const restore = ["srv          load:  - found better prompt", "slot launch_slot_: id  0 | task 7 | processing task"];
  const noise = fc.array(fc.oneof(fc.string({ unit: "binary" }), fc.constant("found better prompt")), { maxLength: 4 });
  const property = fc.property(noise, (lines) => {
    const { totals, add } = llamaLogTally();
    for (const line of [...lines, restore[1] ?? "", ...restore.flatMap((record) => [record, ...lines])]) add(line);
    expect([totals.launches, [...totals.restoredLaunches]]).toEqual([2, [1]]);
  });
  fc.assert(property, { seed: 8 });
});

it("counts a damaged NInfer record or reports it as a gap", () => {
  const record = { event: "request_done", server_instance_id: "a", request: { request_id: 1 }, result: {} };
  const field = fc.constantFrom("request", "result", "generation", "first_output_timing", "server_instance_id");
  const property = fc.property(field, fc.jsonValue({ maxDepth: 2 }), fc.nat(300), (name, value, length) => {
    const reader = ninferStageReader();
    reader.addLine(JSON.stringify({ ...record, [name]: value }).slice(0, length));
    const { requests, gaps } = reader.read([], countersBetween([], [])).telemetry;
    expect(Number(requests) + Number(gaps?.length)).toBe(1);
  });
  fc.assert(property, { seed: 8 });
});
