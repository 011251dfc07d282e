/** `0000:03:00.0`, from that, lspci's `03:00.0` or NVIDIA's `00000000:03:00.0`. `null` if the text is no PCI address. */
export function pciAddressOf(text: string | null | undefined): string | null {
  const match = /^(?:([0-9a-f]{1,8}):)?([0-9a-f]{2}:[0-9a-f]{2})(\.[0-7])?$/i.exec(text?.trim() ?? "");
  if (match === null) return null;
  const domain = Number.parseInt(match[1] ?? "0", 16).toString(16);
  return `${domain.padStart(4, "0")}:${match[2]?.toLowerCase()}${match[3] ?? ".0"}`;
}

/** The 32 hexadecimal digits of a card's UUID, with or without dashes, `GPU-` or `MIG-`. `null` if the text is none. */
export function uuidDigitsOf(text: string | null | undefined): string | null {
  const digits = (text ?? "").trim().replace(/^(?:gpu|mig)-|-/gi, "");
  return /^[0-9a-f]{32}$/i.test(digits) ? digits.toLowerCase() : null;
}
