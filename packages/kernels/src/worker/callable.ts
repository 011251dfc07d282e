import { compileCallable, type DeviceInfo, listDevices } from "@lanegate/native";
import type { KernelDevice } from "@lanegate/schema";
import type { BuiltCallable } from "../arms/compiled/messages.js";
import type { Question } from "../arms/native/messages.js";
import { KernelError } from "../errors.js";
import { describeDevice } from "./devices.js";

/** Compiles a user's function for a card that PyTorch has described. */
export function buildCallable({
  source,
  sycl,
  headers,
  device,
}: Extract<Question, { about: "callable" }>): BuiltCallable {
  const own = source.backend === "cpu" ? undefined : findCard(listDevices(source.backend), device, source.backend);
  const compiled = compileCallable({ ...source, sycl: sycl ? device.kind : undefined, headers }, { index: own?.index });
  const { binary, compiler, flags, log, form, symbol, parameters, takesGeometry } = compiled;
  const { name, kind, uuid } = own ? describeDevice(own) : device;
  return {
    binary_base64: Buffer.from(binary).toString("base64"),
    compiler,
    flags: [...flags],
    log,
    form,
    symbol,
    parameters: parameters && [...parameters],
    takes_geometry: takesGeometry,
    device: { name, kind, uuid },
  };
}

function findCard(listed: readonly DeviceInfo[], wanted: KernelDevice, backend: string): DeviceInfo {
  const found = listed.find((info) => {
    const { kind, uuid, pci } = describeDevice(info);
    const isSame = (uuid !== null && uuid === wanted.uuid) || (pci !== null && pci === wanted.pci);
    return kind === wanted.kind && (kind === "cpu" || isSame);
  });
  if (found !== undefined) return found;
  const others = listed.map(({ name }) => name).join(", ") || "none";
  const message =
    `the tensors are on ${wanted.name}, which ${backend} does not list (it lists ${others}). Install that device's ` +
    "driver, or use a PyTorch that sees one of these and name it with --device";
  throw new KernelError("unavailable", "backend_unavailable", message);
}
