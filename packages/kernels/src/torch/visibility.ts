import { intelMaskOf } from "../arms/intel-mask.js";

/** Entry `index` of a list of devices that the user has already narrowed, or `index` itself. */
function narrowed(list: string | undefined, index: number): string {
  return list?.split(",")[index]?.trim() || String(index);
}

/** The variables under which a worker sees only PyTorch's device number `index`. */
export function visibilityOf(
  kind: "xpu" | "cuda" | "hip" | "cpu",
  index: number,
  env: NodeJS.ProcessEnv,
): Record<string, string> {
  if (kind === "cpu") return {};
  if (kind === "cuda") return { CUDA_VISIBLE_DEVICES: narrowed(env.CUDA_VISIBLE_DEVICES, index) };
  if (kind === "hip") {
    // HIP reads either name, prefers its own, and counts among the cards that ROCR_VISIBLE_DEVICES leaves.
    const entry = narrowed(env.HIP_VISIBLE_DEVICES ?? env.CUDA_VISIBLE_DEVICES, index);
    return { HIP_VISIBLE_DEVICES: entry, CUDA_VISIBLE_DEVICES: entry };
  }
  // The selector counts among the cards that the mask leaves.
  const place = selectedPlaces(env.ONEAPI_DEVICE_SELECTOR ?? "")[index] ?? index;
  return { ZE_AFFINITY_MASK: intelMaskOf(place, env.ZE_AFFINITY_MASK), ONEAPI_DEVICE_SELECTOR: "level_zero:0" };
}

const PLACES = Array.from({ length: 64 }, (_, place) => place);

/** The Level Zero devices that a selector such as `level_zero:gpu;!*:0;opencl:cpu` lets through. */
function selectedPlaces(selector: string): number[] {
  const terms = selector.toLowerCase().replaceAll(" ", "").split(";").filter(Boolean);
  const names = (term: string, place: number): boolean => {
    const devices = /^!?(?:level_zero|\*):(.+)$/.exec(term)?.[1]?.split(",") ?? [];
    return devices.some((device) => ["*", "gpu", String(place)].includes(device));
  };
  const [taken, dropped] = [terms.filter((term) => term[0] !== "!"), terms.filter((term) => term[0] === "!")];
  return PLACES.filter(
    (place) =>
      (taken.length === 0 || taken.some((term) => names(term, place))) && !dropped.some((term) => names(term, place)),
  );
}

/**
 * PyTorch gives no PCI address for an Arc, but its UUID holds one: vendor, device, revision and domain as
 * little-endian words, then bus, device and function, then zeros.
 */
export function intelPciAddress(uuid: string | null): string | null {
  const parts = /^8680.{8}(..)(..)(..)(..)0(.)0{8}..$/.exec(uuid ?? "");
  if (parts === null) return null;
  const [, domainLow, domainHigh, bus, device, func] = parts;
  return `${domainHigh}${domainLow}:${bus}:${device}.${func}`;
}
