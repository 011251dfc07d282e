import {
  addonStatus,
  describeCompiler,
  listDevices,
  NATIVE_BACKENDS,
  type NativeBackend,
  openDevice,
} from "@lanegate/native";
import { discoverCards } from "@lanegate/preflight";
import { messageOf, type WorkOptions } from "@lanegate/schema";
import { findProgram, runProgram } from "@lanegate/schema/host";
import { HOW_TO_GET } from "./how-to-get.js";

export interface Finding {
  readonly group: "devices" | "compilers" | "observers" | "profilers" | "servers";
  readonly name: string;
  readonly found: boolean;
  /** What was found, or how to get it. */
  readonly detail: string;
}

/** What this machine has of all that a campaign can use. A lack is a finding, never an error. */
export async function examineMachine({ signal, onProgress }: WorkOptions = {}): Promise<Finding[]> {
  onProgress?.({ task: "Looking at this machine" });
  const [torch, observers] = await Promise.all([pyTorch(signal), observersAndCards(signal)]);
  const addon = addonStatus();
  return [
    ...NATIVE_BACKENDS.map((backend) => attempt("devices", backend, () => devicesOf(backend))),
    torch,
    {
      group: "compilers",
      name: "addon",
      found: addon.available,
      detail: addon.available ? `built with ${addon.compiler}` : addon.reason,
    },
    attempt("compilers", "C kernels", () => describeCompiler("cpu")),
    attempt("compilers", "CUDA kernels", () => describeCompiler("cuda")),
    ...observers,
    program("profilers", "ncu", HOW_TO_GET.ncu),
    program("profilers", "unitrace", HOW_TO_GET.unitrace),
    program("servers", "llama-server", HOW_TO_GET.llamaServer),
    program("servers", "vllm", HOW_TO_GET.vllm),
  ];
}

function attempt(group: Finding["group"], name: string, describe: () => string): Finding {
  try {
    return { group, name, found: true, detail: describe() };
  } catch (error) {
    return { group, name, found: false, detail: messageOf(error) };
  }
}

function program(group: Finding["group"], name: string, howToGet: string): Finding {
  const path = findProgram(name);
  return { group, name, found: path !== null, detail: path ?? howToGet };
}

function devicesOf(backend: NativeBackend): string {
  const devices = listDevices(backend);
  // With none listed, opening the first gives the error that says what to install.
  if (devices.length === 0) openDevice(backend);
  return devices.map(({ index, name, architecture }) => `${index}: ${name} (${architecture})`).join("; ");
}

const TORCH_PROBE = `import torch
kinds = [kind for kind in ("xpu", "cuda") if hasattr(torch, kind) and getattr(torch, kind).is_available()]
print("PyTorch", torch.__version__, "on", ", ".join([*kinds, "cpu"]))`;

async function pyTorch(signal: AbortSignal | undefined): Promise<Finding> {
  const python = findProgram(process.env.LANEGATE_PYTHON || "python3");
  const result = python === null ? null : await runProgram([python, "-c", TORCH_PROBE], { timeoutMs: 120_000, signal });
  const found = result?.code === 0;
  const lastLine = (found ? result.stdout : (result?.stderr ?? "no Python")).trim().split("\n").at(-1);
  return {
    group: "devices",
    name: "torch",
    found,
    detail: found ? `${lastLine} (${python})` : `${lastLine}. ${HOW_TO_GET.torch}`,
  };
}

async function observersAndCards(signal: AbortSignal | undefined): Promise<Finding[]> {
  const { observers, cards, failures } = await discoverCards({ signal });
  const known = [
    ["xpu-smi", HOW_TO_GET.xpuSmi],
    ["nvidia-smi", HOW_TO_GET.nvidiaSmi],
  ] as const;
  return [
    ...known.map(([name, howToGet]): Finding => {
      const observer = observers.find((each) => each.name === name);
      const detail = observer ? `${observer.path} ${observer.version ?? ""}`.trim() : howToGet;
      return { group: "observers", name, found: observer !== undefined, detail };
    }),
    ...cards.map(
      ({ id, name }): Finding => ({ group: "observers", name: "card", found: true, detail: `${name} at ${id}` }),
    ),
    ...failures.map(({ message }): Finding => ({ group: "observers", name: "cards", found: false, detail: message })),
  ];
}
