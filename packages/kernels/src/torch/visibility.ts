/** Entry `index` of a list of devices that the user has already narrowed, or `index` itself. */
function narrowed(list: string | undefined, index: number): string {
  return list?.split(",")[index]?.trim() || String(index);
}

/** The variables under which a worker sees only PyTorch's device number `index`. */
export function visibilityOf(
  kind: "xpu" | "cuda" | "cpu",
  index: number,
  env: NodeJS.ProcessEnv,
): Record<string, string> {
  if (kind === "cpu") return {};
  if (kind === "cuda") return { CUDA_VISIBLE_DEVICES: narrowed(env.CUDA_VISIBLE_DEVICES, index) };
  // The selector counts among the cards that the mask leaves.
  const selected = /^level_zero:(\d+(?:,\d+)*)$/i.exec(env.ONEAPI_DEVICE_SELECTOR ?? "")?.[1];
  const mask = narrowed(env.ZE_AFFINITY_MASK, Number(narrowed(selected, index)));
  return { ZE_AFFINITY_MASK: mask, ONEAPI_DEVICE_SELECTOR: "level_zero:0" };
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
