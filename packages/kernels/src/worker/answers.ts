import { type JsonValue, LanegateError } from "@lanegate/core";
import { addonStatus, compileKernel, type DeviceInfo, describeCompiler, listDevices } from "@lanegate/native";
import type { Question } from "../arms/native/messages.js";
import { KernelError } from "../errors.js";
import { buildCallable } from "./callable.js";
import { describeDevice, indexOf } from "./devices.js";

/** Answers the `query` step. */
export function answer(question: Question): JsonValue {
  try {
    return find(question);
  } catch (error) {
    if (!(error instanceof LanegateError)) throw error;
    return { refusal: { kind: error.kind, code: error.code, message: error.message } };
  }
}

export function addonSha256(): string {
  const status = addonStatus();
  if (status.available) return status.sha256;
  throw new KernelError("unavailable", "backend_unavailable", status.reason);
}

function find(question: Question): JsonValue {
  if (question.about === "callable") return buildCallable(question);
  if (question.about === "build") {
    const { binary, flags, log } = compileKernel(question.source, { index: indexOf(question.card) });
    return { binary_base64: Buffer.from(binary).toString("base64"), flags: [...flags], log };
  }
  const devices = listDevices(question.backend);
  const addon_sha256 = addonSha256();
  return devices.map((info) => {
    const { backend, index, uuid, pciAddress: pci, architecture } = info;
    const card = { backend, index, uuid, pci, architecture, addon_sha256, compiler: compilerOf(info) };
    return { card, device: describeDevice(info) };
  });
}

/** Built-in CPU kernels and ready binaries need none, and a build says how to get one. */
function compilerOf({ backend, index }: DeviceInfo): string | null {
  try {
    return describeCompiler(backend, { index });
  } catch {
    return null;
  }
}
