import { pciAddressOf, uuidDigitsOf } from "@lanegate/host";
import { KernelError } from "../errors.js";
import type { Card } from "./backend.js";

/** The cards that `--devices` names by index, PCI address or UUID; for `null`, the first GPU or else the first card. */
export function pickCards(cards: readonly Card[], ids: readonly string[] | null, what: string): Card[] {
  const fallback = cards.find(({ device }) => device.kind === "gpu") ?? cards[0];
  if (fallback === undefined) throw new KernelError("unavailable", "backend_unavailable", `no ${what} device found`);
  return ids?.map((id) => cards.find((card) => answersTo(card, id)) ?? refuse(id, what, cards)) ?? [fallback];
}

/** Numbers NVIDIA cards as nvidia-smi does, unless the user has a numbering already. */
export function numberingEnv(): Record<string, string> {
  const { CUDA_DEVICE_ORDER, CUDA_VISIBLE_DEVICES } = process.env;
  return (CUDA_DEVICE_ORDER ?? CUDA_VISIBLE_DEVICES) === undefined ? { CUDA_DEVICE_ORDER: "PCI_BUS_ID" } : {};
}

function answersTo(card: Card, id: string): boolean {
  const wanted = String(id).trim();
  if (/^\d{1,4}$/.test(wanted)) return Number(wanted) === Number(card.id);
  const [address, uuid] = [pciAddressOf(wanted), uuidDigitsOf(wanted)];
  return address === null ? uuid !== null && uuid === card.device.uuid : address === pciAddressOf(card.device.pci);
}

function refuse(id: string, what: string, cards: readonly Card[]): never {
  const known = cards.map((card) => `${card.id} (${[card.device.name, card.device.pci].filter(Boolean).join(", ")})`);
  const hint = what.endsWith("cpu") ? "; LANEGATE_CPU_DEVICES=N lists the CPU N times" : "";
  throw new KernelError("input", "unknown_device", `no ${what} device \`${id}\`; there is ${known.join(", ")}${hint}`);
}
