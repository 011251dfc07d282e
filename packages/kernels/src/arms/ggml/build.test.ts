import { join } from "node:path";
import { expect, it } from "vitest";
import { folderWith } from "../../torch/testing/lane.js";
import { findBuild } from "./build.js";

const NAMES = "base.so base.so.0.9.1 cpu-haswell.so cpu-sse42.so sycl.so.0 sycl.so.0.9.1 rpc.so".split(" ");
const dir = folderWith({
  ...Object.fromEntries(NAMES.map((name) => [`llama/build/bin/libggml-${name}`, ""])),
  "prefix/lib/libggml-base.so": "",
  "prefix/bin/llama-server": "",
  "static/bin/libggml-base.a": "",
});
const inBin = (name: string) => join(dir, "llama/build/bin", `libggml-${name}`);

it.each([
  ["llama", undefined],
  ["llama/build:SYCL", "sycl"],
  ["llama/build/bin/libggml-sycl.so.0", "sycl"],
])("finds each backend once in %s", (kernel, chosen) => {
  const backends = new Map(
    Object.entries({ cpu: [inBin("cpu-haswell.so"), inBin("cpu-sse42.so")], sycl: [inBin("sycl.so.0")] }),
  );
  expect(findBuild(kernel, dir)).toEqual({ base: inBin("base.so"), backends, chosen });
});

it("finds an installed build from one of its programs", () => {
  expect(findBuild("prefix/bin/llama-server", dir).base).toBe(join(dir, "prefix/lib/libggml-base.so"));
});

it.each([
  ["absent", "Name two builds"],
  ["static", "-DBUILD_SHARED_LIBS=ON"],
  ["llama:vulkan", "has no vulkan backend; it has cpu, sycl"],
])("refuses %s", (kernel, cause) => {
  expect(() => findBuild(kernel, dir)).toThrow(cause);
});
