import { openDevice } from "@lanegate/native";
import { expect, it } from "vitest";
import { allocateAll } from "./allocate.js";

it.each([
  ["cuda", [4096 + 4096 + 8192]],
  ["opencl", [2, 4096, 4098]],
])("gives %s buffers that do not overlap, from blocks of %j bytes", (backend, expected) => {
  const cpu = openDevice("cpu");
  const asked = [];
  const allocate = (bytes) => {
    asked.push(bytes);
    return cpu.allocate(bytes);
  };
  const sizes = [2, 4096, 4098];
  const { buffers, release } = allocateAll({ info: { ...cpu.info, backend }, allocate }, sizes);
  for (const [at, buffer] of buffers.entries()) buffer.fill(at + 1);

  expect(asked).toEqual(expected);
  expect(buffers.map((buffer) => buffer.download(new Uint16Array(buffer.byteLength / 2)))).toEqual(
    sizes.map((bytes, at) => new Uint16Array(bytes / 2).fill(at + 1)),
  );
  release();
  expect(() => buffers[2].fill(0)).toThrow();
  cpu.close();
});
