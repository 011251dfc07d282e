import { addonStatus, compileKernel, describeCompiler, listDevices } from "@lanegate/native";
import { type JsonValue, LanegateError } from "@lanegate/schema";
import type { Question } from "../arms/native/messages.js";
import { KernelError } from "../errors.js";
import { cardOf, describeDevice, indexOf } from "./devices.js";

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
  switch (question.about) {
    case "devices":
      return listDevices(question.backend).map((info) => ({ card: cardOf(info), device: describeDevice(info) }));
    case "addon":
      return { addon_sha256: addonSha256() };
    case "compiler": {
      const compiler = describeCompiler(question.card.backend, { index: indexOf(question.card) });
      return { addon_sha256: addonSha256(), compiler };
    }
    case "build": {
      const { binary, flags, log } = compileKernel(question.source, { index: indexOf(question.card) });
      return { binary_base64: Buffer.from(binary).toString("base64"), flags: [...flags], log };
    }
  }
}
