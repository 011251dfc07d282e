import type { NativeBackend } from "@lanegate/native";
import { type KernelDevice, kernelDeviceSchema } from "@lanegate/schema";
import { z } from "zod";
import { KernelError } from "../../errors.js";
import type { Card, LaneContext } from "../backend.js";
import { type NativeCard, nativeCardSchema } from "./messages.js";
import { nodeWorkerArgv, query } from "./query.js";

const listedSchema = z.array(z.object({ card: nativeCardSchema, device: kernelDeviceSchema }));
type Listed = z.infer<typeof listedSchema>[number];

export async function nativeCards(
  backend: NativeBackend,
  ids: readonly string[] | null,
  context: LaneContext,
): Promise<Card[]> {
  const listed = await query({ about: "devices", backend }, listedSchema, numberingEnv(), context);
  const fallback = listed.find(({ device }) => device.kind === "gpu") ?? listed[0];
  if (fallback === undefined) throw new KernelError("unavailable", "backend_unavailable", `no ${backend} device found`);
  const chosen = ids?.map((id) => listed.find((each) => answersTo(each, id)) ?? refuse(id, backend, listed));
  return (chosen ?? [fallback]).map((each) => ({
    id: String(each.card.index),
    device: each.device,
    argv: nodeWorkerArgv(),
    env: hideOthers(each, listed),
    open: { ...each.card, ...(context.section.threads === undefined ? {} : { threads: context.section.threads }) },
  }));
}

/** Numbers NVIDIA cards as nvidia-smi does, unless the user has a numbering already. */
function numberingEnv(): Record<string, string> {
  const { CUDA_DEVICE_ORDER, CUDA_VISIBLE_DEVICES } = process.env;
  return (CUDA_DEVICE_ORDER ?? CUDA_VISIBLE_DEVICES) === undefined ? { CUDA_DEVICE_ORDER: "PCI_BUS_ID" } : {};
}

function answersTo({ card, device }: Listed, id: string): boolean {
  const wanted = id.trim().toLowerCase();
  if (/^\d{1,4}$/.test(wanted)) return Number(wanted) === card.index;
  if (wanted.includes(":")) return device.pci !== null && withoutDomain(device.pci) === withoutDomain(wanted);
  return device.uuid === wanted.replace(/^(gpu|mig)-/, "").replaceAll("-", "");
}

/** nvidia-smi writes the first domain with eight zeros, Linux with four, and lspci not at all. */
function withoutDomain(pci: string): string {
  return pci.toLowerCase().replace(/^0*([0-9a-f]*):(?=.+:)/, "$1");
}

function refuse(id: string, backend: NativeBackend, listed: readonly Listed[]): never {
  const known = listed.map(
    ({ card, device }) => `${card.index} (${[device.name, device.pci].filter(Boolean).join(", ")})`,
  );
  const hint = backend === "cpu" ? "; LANEGATE_CPU_DEVICES=N lists the CPU N times" : "";
  throw new KernelError(
    "input",
    "unknown_device",
    `no ${backend} device \`${id}\`; there is ${known.join(", ")}${hint}`,
  );
}

function hideOthers({ card, device }: Listed, listed: readonly Listed[]): Record<string, string> {
  if (device.kind !== "gpu") return {};
  if (device.vendor === "nvidia" && card.uuid !== null) return { CUDA_VISIBLE_DEVICES: nvidiaName(card, device) };
  if (device.vendor !== "intel" || (card.uuid ?? card.pci) === null) return {};
  const intel = listed.filter((each) => each.device.vendor === "intel" && each.device.kind === "gpu");
  const place = intel.findIndex((each) => each.card.index === card.index);
  return { ZE_AFFINITY_MASK: process.env.ZE_AFFINITY_MASK?.split(",")[place] || String(place) };
}

function nvidiaName(card: NativeCard, { uuid }: KernelDevice): string {
  if (card.backend === "cuda") return String(card.uuid);
  return `GPU-${String(uuid).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")}`;
}
