import * as endpoint from "@lanegate/endpoint";
import * as kvTraffic from "@lanegate/kv-traffic";
import * as localmaxxing from "@lanegate/localmaxxing";
import * as report from "@lanegate/report";
import * as search from "@lanegate/search";
import * as slurm from "@lanegate/slurm";
import { expect, it } from "vitest";

const exported = { ...endpoint, ...kvTraffic, ...localmaxxing, ...report, ...search, ...slurm };
/** These take no argument, or answer for any. */
const TAKE_ANYTHING = "checkPayload hasSlurm thisHost".split(" ");
const NAMES = Object.keys(exported).filter(
  (name) => /^[a-z]/.test(name) && typeof exported[name] === "function" && !TAKE_ANYTHING.includes(name),
);

it.each(NAMES)("%s names a wrong argument", async (name) => {
  for (const wrong of [null, true, Symbol("wrong"), [1]]) {
    const outcome = await (async () => exported[name](wrong, wrong, wrong))().catch((error) => error);
    expect(outcome, String(wrong?.toString())).toMatchObject({ kind: "input", code: expect.any(String) });
  }
});

it.each([
  [() => endpoint.tuneEndpoint({ server: "x {a} {port}", axes: { a: [1] }, budget: 5 }), "unknown key `budget`"],
  [() => endpoint.findCapacity({ url: "127.0.0.1:1", settings: {} }), "unknown key `url`"],
  [() => kvTraffic.sizeKv({}, {}, { outDir: "unused", maximum: 5 }), "unknown key `maximum`"],
])("refuses %s", (call, words) => expect(call()).rejects.toThrow(words));
