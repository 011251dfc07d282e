import { type KernelDevice, kernelDeviceSchema } from "@lanegate/schema";
import { z } from "zod";
import type { Card, LaneContext } from "../arms/backend.js";
import { numberingEnv, pickCards } from "../arms/pick.js";
import { KernelError } from "../errors.js";
import { askPython, workerArgv } from "./python.js";
import { intelPciAddress, visibilityOf } from "./visibility.js";

const answerSchema = z.object({
  kind: z.enum(["xpu", "cuda", "cpu"]),
  graphs: z.boolean().default(false),
  /** ROCm's version. Its PyTorch calls an AMD card `cuda`. */
  hip: z.string().nullish(),
  devices: z.array(kernelDeviceSchema.pick({ name: true, uuid: true, pci: true, driver: true, cache_bytes: true })),
});

/** A pool of compilers or of spinning threads would be awake while the other arm is timed. */
export const QUIET = { TORCHINDUCTOR_COMPILE_THREADS: "1", KMP_BLOCKTIME: "1" };

export async function torchCards(ids: readonly string[] | null, context: LaneContext): Promise<Card[]> {
  const argv = workerArgv(context);
  const { kind, hip, graphs, devices } = await askPython(
    { devices: context.section.torch?.device ?? null },
    answerSchema,
    context,
    {
      env: numberingEnv(),
      refusal: (message) => new KernelError("unavailable", "backend_unavailable", `${argv[0]}: ${message}`),
    },
  );
  const quiet = Object.fromEntries(Object.entries(QUIET).filter(([name]) => process.env[name] === undefined));
  const runtime = kind === "cuda" && hip ? "hip" : kind;
  const cards = devices.map((found, index): Card => {
    const device: KernelDevice = {
      ...found,
      kind: kind === "cpu" ? "cpu" : "gpu",
      vendor: ({ xpu: "intel", cuda: "nvidia", hip: "other", cpu: "other" } as const)[runtime],
      pci: found.pci ?? (kind === "xpu" ? intelPciAddress(found.uuid) : null),
      keeps_subnormals: null,
      graphs,
    };
    const env = { ...quiet, ...numberingEnv(), ...visibilityOf(runtime, index, process.env) };
    return { id: String(index), device, argv, env, open: { kind, device, threads: context.section.threads ?? null } };
  });
  return pickCards(cards, ids, `PyTorch ${kind}`);
}
