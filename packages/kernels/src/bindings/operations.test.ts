import * as host from "@lanegate/fixtures";
import { expect, it } from "vitest";
import { gather, gatherFinalize, scaleAdd } from "./operations.js";

const inputs = host.realisticInputs({ tokens: 2, topk: 3, hidden: 200 });
const routes = (...rows: number[]) => ({ routeMap: Int32Array.from(rows) });

it("writes into the array that it is given, at any offset, and nowhere else", () => {
  const whole = new Uint16Array(402).fill(7);
  const out = whole.subarray(1, 401);
  expect(gather(inputs, { out })).toBe(out);
  expect([...whole]).toEqual([7, ...host.gather(inputs), 7]);
});

it("scales and adds in place, and takes empty arrays", () => {
  const routed = gather(inputs);
  scaleAdd({ ...inputs, routed }, { out: routed });
  expect(routed).toEqual(gatherFinalize(inputs));
  expect(scaleAdd({ routed: new Uint16Array(), shared: new Uint16Array(), scale: 1 })).toHaveLength(0);
});

it.each<[string, object, object]>([
  ["rows must hold 1200 values, but holds 1199", { rows: inputs.rows.subarray(1) }, {}],
  ["weights must be of type Float32Array", { weights: [1, 2, 3, 4, 5, 6] }, {}],
  ["shared must be of type Uint16Array", { shared: undefined }, {}],
  ["scale must be a number", { scale: undefined }, {}],
  ["routeMap must hold 6 values", routes(0), {}],
  ["routeMap[5] is 6", routes(0, 1, 2, 3, 4, 6), {}],
  ["routeMap[0] is -2", routes(-2, 1, 2, 3, 4, 5), {}],
  ["finalize takes only the canonical route map", routes(1, 0, 2, 3, 4, 5), { kernel: "finalize" }],
  ["tokens must be a whole number", { tokens: 0 }, {}],
  ["hidden must be a whole number", { hidden: "200" }, {}],
  ["bf16 or fp16, not fp32", { dtype: "fp32" }, {}],
  ["out must hold 400 values", {}, { out: new Uint16Array(401) }],
  ["out overlaps rows", {}, { out: inputs.rows.subarray(800) }],
  ["out overlaps shared", {}, { out: inputs.shared }],
  ['no gather-finalize kernel "control"', {}, { kernel: "control" }],
  ["threads must be a whole number", {}, { threads: 0 }],
  ["must be one of cpu, cuda, opencl", {}, { backend: "metal" }],
])("refuses: %s", (message, change, options) => {
  expect(() => gatherFinalize({ ...inputs, ...change }, options)).toThrow(message);
});

it("refuses a partial overlap in scaleAdd, and an array whose memory is gone", () => {
  const whole = new Uint16Array(401);
  expect(() => scaleAdd({ ...inputs, routed: whole.subarray(1) }, { out: whole.subarray(0, 400) })).toThrow(
    "overlaps routed",
  );
  const rows = inputs.rows.slice();
  structuredClone(rows, { transfer: [rows.buffer] });
  expect(() => gather({ ...inputs, rows })).toThrow("but holds 0");
});

it("sees an overlap through two handles to shared memory, and none between two blocks of it", () => {
  const rows = new Uint16Array(new SharedArrayBuffer(inputs.rows.byteLength));
  rows.set(inputs.rows);
  const again = new Uint16Array(structuredClone(rows.buffer), 0, 400);
  expect(() => gather({ ...inputs, rows }, { out: again })).toThrow("out overlaps rows");
  const out = new Uint16Array(new SharedArrayBuffer(800));
  expect([...gather({ ...inputs, rows }, { out })]).toEqual([...host.gather(inputs)]);
  scaleAdd({ ...inputs, routed: out }, { out: new Uint16Array(structuredClone(out.buffer)) });
  expect([...out]).toEqual([...host.gatherFinalize(inputs)]);
});
