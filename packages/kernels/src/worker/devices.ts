import { type DeviceInfo, listDevices } from "@lanegate/native";
import type { KernelDevice } from "@lanegate/schema";
import type { NativeCard } from "../arms/native/messages.js";

export function describeDevice(info: DeviceInfo): KernelDevice {
  const maker = `${info.name} ${info.architecture}`;
  const isNvidia = info.backend === "cuda" || /nvidia/i.test(maker);
  return {
    name: info.name,
    kind: info.kind === "cpu" ? "cpu" : "gpu",
    vendor: isNvidia ? "nvidia" : /intel/i.test(maker) ? "intel" : "other",
    uuid: info.uuid?.replace(/^(GPU|MIG)-|-/g, "").toLowerCase() ?? null,
    pci: info.pciAddress?.toLowerCase() ?? null,
    driver: info.driverVersion,
    cache_bytes: info.cacheBytes,
    keeps_subnormals: null,
    graphs: info.backend === "cuda",
  };
}

/** The card's index among the devices that this process sees. */
export function indexOf(card: NativeCard): number {
  const alike = listDevices(card.backend).filter(
    ({ uuid, pciAddress }) => uuid === card.uuid && pciAddress === card.pci,
  );
  const found = alike.find(({ index }) => index === card.index) ?? alike[0];
  if (found === undefined) throw new Error(`the ${card.backend} device ${card.uuid ?? card.pci ?? card.index} is gone`);
  return found.index;
}
