import type { Finding } from "@lanegate/campaign";
import type { WorkOptions } from "@lanegate/core";
import { findProgram, runProgram } from "@lanegate/host";
import {
  addonStatus,
  describeCompiler,
  listDevices,
  NATIVE_BACKENDS,
  type NativeBackend,
  openDevice,
} from "@lanegate/native";
import { attempt } from "../doctor/findings.js";
import { HOW_TO_GET } from "../doctor/how-to-get.js";

export async function devicesAndCompilers({ signal }: WorkOptions): Promise<Finding[]> {
  const torch = await pyTorch(signal);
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
    attempt("compilers", "CUDA host code", () => describeCompiler("nvcc")),
    attempt("compilers", "SYCL kernels", () => describeCompiler("sycl")),
  ];
}

function devicesOf(backend: NativeBackend): string {
  const devices = listDevices(backend);
  // With none listed, opening the first gives the error that says what to install.
  if (devices.length === 0) openDevice(backend);
  return devices.map(({ index, name, architecture }) => `${index}: ${name} (${architecture})`).join("; ");
}

const TORCH_PROBE = `import torch
kinds = [kind for kind in ("xpu", "cuda") if hasattr(torch, kind) and getattr(torch, kind).is_available()]
kinds = [f"cuda (AMD, ROCm {torch.version.hip})" if kind == "cuda" and torch.version.hip else kind for kind in kinds]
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
