import type { NativeBackend } from "@lanegate/native";
import { kernelDeviceSchema, vendorUuid } from "@lanegate/schema";
import { z } from "zod";
import type { Card, LaneContext } from "../backend.js";
import { intelMaskOf } from "../intel-mask.js";
import { numberingEnv, pickCards } from "../pick.js";
import { nativeCardSchema } from "./messages.js";
import { nodeWorkerArgv, query } from "./query.js";

const listedSchema = z.array(z.object({ card: nativeCardSchema, device: kernelDeviceSchema }));
type Listed = z.infer<typeof listedSchema>[number];

export async function nativeCards(
  backend: NativeBackend,
  ids: readonly string[] | null,
  context: LaneContext,
): Promise<Card[]> {
  const listed = await query({ about: "devices", backend }, listedSchema, numberingEnv(), context);
  const cards = listed.map((each) => ({
    id: String(each.card.index),
    device: each.device,
    argv: nodeWorkerArgv(),
    env: hideOthers(each, listed),
    open: { ...each.card, ...(context.section.threads === undefined ? {} : { threads: context.section.threads }) },
  }));
  return pickCards(cards, ids, backend);
}

function hideOthers({ card, device }: Listed, listed: readonly Listed[]): Record<string, string> {
  if (device.kind !== "gpu") return {};
  const uuid = card.backend === "cuda" ? card.uuid : vendorUuid(device);
  if (device.vendor === "nvidia" && uuid !== null) return { CUDA_VISIBLE_DEVICES: uuid };
  if (device.vendor !== "intel" || (card.uuid ?? card.pci) === null) return {};
  const intel = listed.filter((each) => each.device.vendor === "intel" && each.device.kind === "gpu");
  const place = intel.findIndex((each) => each.card.index === card.index);
  return { ZE_AFFINITY_MASK: intelMaskOf(place, process.env.ZE_AFFINITY_MASK) };
}
