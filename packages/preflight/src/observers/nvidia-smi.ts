import { messageOf } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import { pciAddressOf } from "@lanegate/host";
import { parseXml, XmlElement } from "@rgrove/parse-xml";
import type { CardSight, Observer } from "./observer.js";
import { type Answer, exitFault, type Probe } from "./probe.js";

const ROOT = "nvidia_smi_log";

/** It reads the XML report, because `--query-compute-apps` leaves out graphics processes. */
export const nvidiaSmi: Observer = {
  name: "nvidia-smi",
  kind: "nvidia",
  otherPaths: ["/usr/lib/wsl/lib/nvidia-smi", "/usr/local/nvidia/bin/nvidia-smi"],

  version: async (probe) => /version\s*: (\d[\d.]+)/i.exec((await probe("--version")).stdout)?.[1] ?? null,

  async discover(probe) {
    return (await look(probe)).map(({ id, kind, name, pci_address, uuid, index, memory_bytes, driver_version }) => {
      return { id, kind, name, pci_address, uuid, index, memory_bytes, driver_version };
    });
  },

  look,
};

async function look(probe: Probe): Promise<CardSight[]> {
  const answer = await probe("-q", "-x");
  if (answer.code !== 0) throw exitFault(answer);
  const report = reportOf(answer);
  return childrenOf(report, "gpu").map((gpu, index) => {
    const [pci_address, uuid] = [pciAddressOf(gpu.attributes.id ?? null), textAt(gpu, "uuid")];
    const [processes, whole, slices] = [processesOf(gpu), bytesAt(gpu, "fb_memory_usage", "used"), slicesOf(gpu)];
    // Without privileges a card in MIG mode tells only what each slice uses.
    const known = slices.filter((bytes) => bytes !== null);
    const memory_used_bytes = whole ?? (known.length > 0 ? sum(known) : null);
    const lacksSlice = whole === null && known.length < slices.length;
    const lacks = processes === null ? "process list" : lacksSlice ? "used memory of one MIG slice" : null;
    return {
      id: pci_address ?? uuid ?? String(index),
      kind: "nvidia",
      name: textAt(gpu, "product_name") ?? "NVIDIA GPU",
      pci_address,
      uuid,
      index,
      memory_bytes: bytesAt(gpu, "fb_memory_usage", "total"),
      driver_version: driverOf(report),
      memory_used_bytes,
      mig_instances: slices.length,
      utilization_percent: numberAt(/^(\d+) %$/, gpu, "utilization", "gpu_util"),
      observer_pid: answer.pid,
      processes,
      failure: lacks && answer.fault("tool_error", `gives no ${lacks} for this card`).failure,
    };
  });
}

/** From driver 610 on, the old name is deprecated, and may hold a notice in place of the version. */
function driverOf(report: XmlElement): string | null {
  return ["driver_version", "kmd_version"].map((key) => textAt(report, key)).find((it) => /^\d/.test(it ?? "")) ?? null;
}

/** The used memory of each MIG instance. Its compute instances share that, and each repeats the figure. */
function slicesOf(gpu: XmlElement): (number | null)[] {
  const devices = childrenOf(childrenOf(gpu, "mig_devices")[0], "mig_device");
  const used = devices.map(
    (device, at) => [textAt(device, "gpu_instance_id") ?? at, bytesAt(device, "fb_memory_usage", "used")] as const,
  );
  return [...new Map(used).values()];
}

function reportOf({ stdout, fault }: Answer): XmlElement {
  let root: XmlElement | null;
  try {
    root = parseXml(stdout.slice(Math.max(0, stdout.indexOf("<")))).root;
  } catch (error) {
    throw fault("unknown_shape", `printed no XML: ${messageOf(error).split("\n", 1)[0]}`, { expected_keys: [ROOT] });
  }
  if (root?.name === ROOT) return root;
  const keys = { expected_keys: [ROOT], seen_keys: root ? [root.name] : [] };
  throw fault("unknown_shape", `printed <${root?.name}> where <${ROOT}> was expected`, keys);
}

/** `null` unless the list is there and wholly understood: some platforms print `N/A` in its place. */
function processesOf(gpu: XmlElement): CardSight["processes"] {
  const [list] = childrenOf(gpu, "processes");
  if (list === undefined) return null;
  const rows = list.children.filter((child) => child instanceof XmlElement);
  if (rows.length === 0) return /^(?:None)?$/.test(list.text.trim()) ? [] : null;
  const processes = rows.flatMap((row) => {
    const pid = numberAt(/^(\d{1,10})$/, row, "pid");
    return pid === null ? [] : { pid, name: textAt(row, "process_name"), memory_bytes: bytesAt(row, "used_memory") };
  });
  return processes.length === rows.length ? processes : null;
}

function childrenOf(parent: XmlElement | undefined, name: string): XmlElement[] {
  return (
    parent?.children.filter((child): child is XmlElement => child instanceof XmlElement && child.name === name) ?? []
  );
}

function textAt(parent: XmlElement, ...path: string[]): string | null {
  const text = path.reduce<XmlElement | undefined>((at, name) => childrenOf(at, name)[0], parent)?.text.trim();
  return !text || text === "N/A" ? null : text;
}

function numberAt(form: RegExp, parent: XmlElement, ...path: string[]): number | null {
  const digits = form.exec(textAt(parent, ...path) ?? "")?.[1];
  return digits === undefined ? null : Number(digits);
}

function bytesAt(parent: XmlElement, ...path: string[]): number | null {
  const mebibytes = numberAt(/^(\d{1,10}) MiB$/, parent, ...path);
  return mebibytes === null ? null : mebibytes * 1024 * 1024;
}
