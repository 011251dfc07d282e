/** Which backend of each build runs, and on which cards. Only the control's build is asked: a candidate is not loaded. */
import { canonicalJson } from "@lanegate/core";
import type { KernelArm, KernelDevice } from "@lanegate/schema";
import { z } from "zod";
import { KernelError } from "../../errors.js";
import { torchCards } from "../../torch/cards.js";
import { askPython } from "../../torch/python.js";
import type { Card, LaneContext } from "../backend.js";
import { numberingEnv, pickCards } from "../pick.js";
import { type Build, findBuild } from "./build.js";

/** Those that compute on the processor. */
const HOST_BACKENDS = ["cpu", "blas", "zendnn"];
const VENDORS = { nvidia: /nvidia|geforce|rtx/i, intel: /intel/i } as const;

const devicesSchema = z.array(z.object({ name: z.string(), pci: z.string().nullable() }));

/** As `lanegate_torch/ggml/backend.py` reads it. */
export type ChosenBuild = { base: string; backend: string; libraries: string[] };

export function isOnGpu({ backend }: ChosenBuild): boolean {
  return !HOST_BACKENDS.includes(backend);
}

/** The arm's own choice, else the other arm's, else the first that sees a GPU as in llama.cpp, else the CPU. */
export async function chooseBackend(arm: KernelArm, context: LaneContext): Promise<ChosenBuild> {
  const { section, baseDir } = context;
  if (arm.kernel === "control") refuse("name the build of llama.cpp to compare with: --control FOLDER");
  const own = findBuild(arm.kernel, baseDir);
  const [control, candidate] = [
    findBuild(controlOf(context).kernel, baseDir),
    findBuild(section.candidate.kernel, baseDir),
  ];
  const named = [own.chosen, control.chosen, candidate.chosen].find((name) => own.backends.has(name ?? ""));
  if (named !== undefined) return using(own, named);
  const offered = [...control.backends.keys()].filter((name) => own.backends.has(name) && candidate.backends.has(name));
  for (const name of section.torch?.device === "cpu" ? [] : offered.filter((each) => !HOST_BACKENDS.includes(each))) {
    // As llama.cpp does, it passes over a backend whose driver is missing.
    if ((await devicesOf(using(control, name), context).catch(() => [])).length > 0) return using(own, name);
  }
  return own.backends.has("cpu")
    ? using(own, "cpu")
    : refuse(`name a backend of ${arm.kernel}, as in ${arm.kernel}:cuda`);
}

/** The build that says what the types mean and which cards there are. `kernel check` may have only the candidate. */
export function controlOf({ section: { control, candidate } }: LaneContext): KernelArm {
  return control.kernel === "control" ? candidate : control;
}

/** The tensors and the judge stay on the host, so that PyTorch need not know the card. */
export async function ggmlCards(ids: readonly string[] | null, context: LaneContext): Promise<Card[]> {
  const build = await chooseBackend(controlOf(context), context);
  const onHost = {
    ...context,
    section: { ...context.section, torch: { ...context.section.torch, device: "cpu" as const } },
  };
  if (!isOnGpu(build)) return torchCards(ids, onHost);
  const host = (await torchCards(null, onHost))[0] as Card;
  const cards = (await devicesOf(build, context)).map(({ name, pci }, index): Card => {
    const vendor =
      (Object.keys(VENDORS) as (keyof typeof VENDORS)[]).find((each) => VENDORS[each].test(name)) ?? "other";
    const unknown = { uuid: null, driver: null, cache_bytes: null, keeps_subnormals: null };
    const device: KernelDevice = { name, kind: "gpu", vendor, pci, ...unknown, graphs: false };
    return {
      ...host,
      id: String(index),
      device,
      open: { kind: "cpu", device, threads: context.section.threads ?? null },
    };
  });
  return pickCards(cards, ids, `ggml ${build.backend}`);
}

function using({ base, backends }: Build, backend: string): ChosenBuild {
  return { base, backend, libraries: [...(backends.get(backend) ?? [])] };
}

function devicesOf(build: ChosenBuild, context: LaneContext): Promise<z.infer<typeof devicesSchema>> {
  const env = { ...controlOf(context).env, ...numberingEnv() };
  const refusal = (message: string): KernelError => new KernelError("unavailable", "backend_unavailable", message);
  const ask = (): Promise<z.infer<typeof devicesSchema>> =>
    askPython({ ggml: build }, devicesSchema, context, { env, refusal });
  return context.workshop?.keep(canonicalJson(["ggml", build, env]), ask) ?? ask();
}

function refuse(message: string): never {
  throw new KernelError("input", "invalid_arm", message);
}
