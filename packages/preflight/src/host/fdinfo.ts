import { argument, checkArguments } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import { pciAddressOf } from "@lanegate/host";
import { textOf } from "./files.js";
import { descriptorsOf, listPids } from "./processes.js";

/** One open descriptor of a card, as the kernel accounts for it. */
export interface DrmClient {
  readonly driver: string;
  readonly pciAddress: string | null;
  readonly clientId: number | null;
  /** Allocated in, and resident in, the card's own memory. `null` if the driver does not say. */
  readonly memoryBytes: number | null;
  readonly residentBytes: number | null;
  /** Work done so far by engine: cycles on xe, nanoseconds on i915. */
  readonly work: Record<string, number>;
}

const BYTES_PER_UNIT: Record<string, number> = { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

/** The text of `/proc/PID/fdinfo/FD`. `null` unless the descriptor is a DRM client. */
export function parseFdinfo(text: string): DrmClient | null {
  checkArguments("parseFdinfo", { text: [argument.text, text] });
  const fields = new Map(
    [...text.matchAll(/^drm-([\w-]+):[ \t]*(.*)$/gm)].map(([, key = "", value = ""]) => [key, value.trim()]),
  );
  const driver = fields.get("driver");
  if (driver === undefined) return null;
  /** The amounts under the keys that match, each named by what the pattern captures. */
  const amounts = (pattern: RegExp): [string, number][] =>
    [...fields].flatMap(([key, value]): [string, number][] => {
      const [name, amount] = [pattern.exec(key)?.[1], amountOf(value)];
      return name && amount !== null ? [[name, amount]] : [];
    });
  const total = (pattern: RegExp): number | null => {
    const parts = amounts(pattern);
    return parts.length === 0 ? null : sum(parts.map(([, amount]) => amount));
  };
  return {
    driver,
    pciAddress: pciAddressOf(fields.get("pdev") ?? null),
    clientId: amountOf(fields.get("client-id") ?? ""),
    memoryBytes: total(/^total-((?:vram|local)\d*)$/),
    residentBytes: total(/^resident-((?:vram|local)\d*)$/),
    work: Object.fromEntries(amounts(/^(?:cycles|engine)-(?!capacity-)(.+)$/)),
  };
}

function amountOf(value: string): number | null {
  const [, digits, unit = ""] = /^(\d{1,20})(?: (ns|[KMG]iB))?$/.exec(value) ?? [];
  return digits === undefined ? null : Number(digits) * (BYTES_PER_UNIT[unit] ?? 1);
}

export interface DrmScan {
  /** Each client once for each process that holds it. */
  readonly clients: (DrmClient & { readonly pid: number })[];
  readonly unreadableProcesses: number;
}

/** Who holds memory on a card or has run work on it. It sees holders that xpu-smi hides, but not other users'. */
export function scanDrmClients(proc = "/proc"): DrmScan {
  const clients = new Map<string, DrmScan["clients"][number]>();
  let unreadableProcesses = 0;
  for (const pid of listPids(proc)) {
    const descriptors = descriptorsOf(pid, proc);
    // Kernel threads have no command line, and no descriptors either.
    if (descriptors === null && textOf(`${proc}/${pid}/cmdline`) !== "") unreadableProcesses += 1;
    for (const [fd, target] of descriptors ?? []) {
      const client = target.startsWith("/dev/dri/") ? parseFdinfo(textOf(`${proc}/${pid}/fdinfo/${fd}`) ?? "") : null;
      if (!client || !(client.memoryBytes || Object.values(client.work).some((amount) => amount > 0))) continue;
      clients.set(`${pid} ${client.pciAddress} ${client.clientId ?? `fd${fd}`}`, { ...client, pid });
    }
  }
  return { clients: [...clients.values()], unreadableProcesses };
}
