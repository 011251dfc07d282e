import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { describeWithShared, sharedPath } from "#testing/needs";
import { intelPciAddress, visibilityOf } from "./visibility.js";

it("shows a worker one card, counted among those that the user left in view", () => {
  expect(visibilityOf("cuda", 1, {})).toEqual({ CUDA_VISIBLE_DEVICES: "1" });
  expect(visibilityOf("cuda", 1, { CUDA_VISIBLE_DEVICES: "GPU-a, GPU-b" })).toEqual({ CUDA_VISIBLE_DEVICES: "GPU-b" });
  const maskOf = (env: NodeJS.ProcessEnv) => visibilityOf("xpu", 1, env).ZE_AFFINITY_MASK;
  expect(maskOf({ ONEAPI_DEVICE_SELECTOR: "level_zero:gpu" })).toBe("1");
  expect(maskOf({ ZE_AFFINITY_MASK: "2,3" })).toBe("3");
  expect(maskOf({ ZE_AFFINITY_MASK: "4,5,6", ONEAPI_DEVICE_SELECTOR: "level_zero:0,2" })).toBe("6");
});

it("finds no address in another kind of UUID", () => {
  expect(intelPciAddress("868023e2a1b2c3d4e5f60718293a4b5c")).toBeNull();
});

describeWithShared("the UUIDs of four real B70s", () => {
  it("hold their PCI addresses", () => {
    const cards = JSON.parse(readFileSync(sharedPath("corpus/xpu-smi/discovery-b70x4.json"), "utf8")).device_list;
    expect(cards).toHaveLength(4);
    for (const { uuid, pci_bdf_address } of cards) {
      // xpu-smi prints the bytes from last to first.
      const bytes = Buffer.from(uuid.replaceAll("-", ""), "hex").reverse();
      expect(intelPciAddress(bytes.toString("hex"))).toBe(pci_bdf_address);
    }
  });
});

it.each([
  [{ ZE_AFFINITY_MASK: "3,1" }, 0, "1"],
  [{ ZE_AFFINITY_MASK: "10, 2,2" }, 1, "10"],
  [{ ZE_AFFINITY_MASK: "1.0,0.1,0.0" }, 0, "0.1,0.0"],
  [{ ONEAPI_DEVICE_SELECTOR: "*:1" }, 0, "1"],
  [{ ONEAPI_DEVICE_SELECTOR: "level_zero:2;opencl:cpu" }, 0, "2"],
  [{ ONEAPI_DEVICE_SELECTOR: "opencl:0;level_zero:3,1" }, 0, "1"],
  [{ ONEAPI_DEVICE_SELECTOR: "level_zero:gpu;!level_zero:0" }, 0, "1"],
  [{ ONEAPI_DEVICE_SELECTOR: "!*:1" }, 1, "2"],
  [{ ONEAPI_DEVICE_SELECTOR: "level_zero:1", ZE_AFFINITY_MASK: "3,2" }, 0, "3"],
])("under %j gives Intel device %i the mask %s", (env, index, mask) => {
  expect(visibilityOf("xpu", index, env).ZE_AFFINITY_MASK).toBe(mask);
});

it.each([
  [{}, "1"],
  [{ ROCR_VISIBLE_DEVICES: "4,6" }, "1"],
  [{ CUDA_VISIBLE_DEVICES: "2,3" }, "3"],
  [{ HIP_VISIBLE_DEVICES: "5,0", CUDA_VISIBLE_DEVICES: "2,3" }, "0"],
])("under %j leaves AMD device 1 as %s", (env, entry) => {
  expect(visibilityOf("hip", 1, env)).toEqual({ HIP_VISIBLE_DEVICES: entry, CUDA_VISIBLE_DEVICES: entry });
});
