import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDir } from "./scratch.js";

// It answers from files beside it: NAME.sh is run if there is one, and NAME.out is printed with SELF as its own pid.
const SCRIPT = `#!/bin/sh
here=$(dirname "$0")
case "$*" in
  --version) name=version ;;
  "discovery -j") name=discovery ;;
  "discovery -d "*) name=detail$3 ;;
  "ps -j") name=ps ;;
  "stats -d "*) name=stats$3 ;;
  "-q -x") name=report ;;
  version) name=version ;;
  *" --json") name=$1 ;;
  *) echo "unexpected arguments: $*" >&2; exit 2 ;;
esac
[ -f "$here/$name.sh" ] && . "$here/$name.sh"
sed "s/\\"SELF\\"/$$/g" "$here/$name.out"
`;

export interface StandInObserver {
  readonly path: string;
  readonly dir: string;
  /** Sets what a command prints: `version`, `discovery`, `detailN`, `ps`, `statsN`, nvidia-smi's `report`, or one of amd-smi's. */
  prints(command: string, output: unknown): void;
  /** Shell to run before a command prints, or `null` for none. */
  does(command: string, shell: string | null): void;
}

export function standInObserver(name: "xpu-smi" | "nvidia-smi" | "amd-smi"): StandInObserver {
  const dir = scratchDir();
  const path = join(dir, name);
  writeFileSync(path, SCRIPT, { mode: 0o755 });
  return {
    path,
    dir,
    prints: (command, output) =>
      writeFileSync(join(dir, `${command}.out`), typeof output === "string" ? output : JSON.stringify(output, null, 4)),
    does(command, shell) {
      if (shell === null) rmSync(join(dir, `${command}.sh`), { force: true });
      else writeFileSync(join(dir, `${command}.sh`), shell);
    },
  };
}

export const ARC_ADDRESSES = ["0000:1a:00.0", "0000:4b:00.0", "0001:1a:00.0", "0001:4b:00.0"];

export function psRow(device_id: number, process_id: number | "SELF", process_name: string, kib: number): object {
  return { device_id, mem_size: kib, process_id, process_name, shared_mem_size: 0 };
}

/** What `ps -j` prints when these rows are all there is besides the observer's own. */
export function psWithSelf(...rows: object[]): object {
  return { device_util_by_proc_list: [...ARC_ADDRESSES.map((_, id) => psRow(id, "SELF", "xpu-smi", 2780)), ...rows] };
}

export function statsUsing(device_id: number, mib: number): object {
  return { device_id, device_level: [{ metrics_type: "XPUM_STATS_MEMORY_USED", value: mib }] };
}

/** An xpu-smi 1.3.6 that sees four idle Arc Pro B70s, and on each only itself. */
export function idleArcMachine(): StandInObserver {
  const observer = standInObserver("xpu-smi");
  const devices = ARC_ADDRESSES.map((pci_bdf_address, device_id) => ({
    device_id,
    device_name: "Intel(R) Arc(TM) Pro B70 Graphics",
    pci_bdf_address,
    uuid: `00000000-000${pci_bdf_address[3]}-00${pci_bdf_address.slice(5, 7)}-0000-0000e2238086`,
  }));
  observer.prints("version", "CLI:\n    Version: 1.3.6.20260101\n    Build ID: 0123abcd\n");
  observer.prints("discovery", { device_list: devices });
  observer.prints("ps", psWithSelf());
  for (const [id, device] of devices.entries()) {
    observer.prints(`detail${id}`, { ...device, driver_version: "17012470", memory_physical_size_byte: "34242297856" });
    observer.prints(`stats${id}`, statsUsing(id, 43.5));
  }
  return observer;
}
