import { existsSync } from "node:fs";
import { realpath, statfs } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { unreadableFile } from "@lanegate/host";
import type { StorageAttestation } from "@lanegate/schema";
import { namesIn, realPathOf, textOf } from "./files.js";

interface Mount {
  readonly point: string;
  readonly majorMinor: string;
  readonly filesystem: string;
  readonly source: string;
}

/** What a folder is stored on. `root` is where `proc`, `sys` and `dev` are found. */
export async function attestStorage(folder: string, root = "/"): Promise<StorageAttestation> {
  const path = await realpath(folder).catch((cause) => {
    throw unreadableFile(folder, cause);
  });
  const mount = mountOf(path, root);
  const disks = mount ? [...new Set(blockDevicesOf(mount, root).flatMap(disksUnder))].sort() : [];
  const space = await statfs(path).catch(() => null);
  return {
    path,
    mount_point: mount?.point ?? null,
    source: mount?.source ?? null,
    filesystem: mount?.filesystem ?? null,
    major_minor: mount?.majorMinor ?? null,
    disks: disks.map((disk) => basename(disk)),
    nvme_sysfs_verified: disks.length === 0 ? null : disks.every((disk) => /\/nvme(?:-subsystem)?\//.test(disk)),
    free_bytes: space && space.bavail * space.bsize,
  };
}

/** Of the mounts over a path the deepest counts, and of those on one point the last. */
function mountOf(path: string, root: string): Mount | undefined {
  const unescaped = (text = ""): string =>
    text.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
  let found: Mount | undefined;
  for (const line of textOf(join(root, "proc/self/mountinfo"))?.split("\n") ?? []) {
    const [[, , majorMinor = "", , at] = [], [filesystem, source] = []] = line
      .split(" - ")
      .map((half) => half.split(" "));
    const point = unescaped(at);
    const covers = point === "/" || path === point || path.startsWith(`${point}/`);
    if (filesystem === undefined || !covers || point.length < (found?.point.length ?? 0)) continue;
    found = { point, majorMinor, filesystem, source: unescaped(source) };
  }
  return found;
}

/** The mount's devices, as folders of sysfs. Btrfs has a made-up device number, and may span several. */
function blockDevicesOf({ majorMinor, filesystem, source }: Mount, root: string): string[] {
  const device = realPathOf(join(root, "sys/dev/block", majorMinor));
  if (device !== null) return [device];
  if (filesystem !== "btrfs") return [];
  const name = basename(realPathOf(join(root, source)) ?? source);
  const pools = (namesIn(join(root, "sys/fs/btrfs")) ?? []).map((id) => join(root, "sys/fs/btrfs", id, "devices"));
  const pool = pools.find((devices) => existsSync(join(devices, name)));
  return pool === undefined ? [] : linkedFrom(pool);
}

function disksUnder(device: string): string[] {
  if (existsSync(join(device, "partition"))) return disksUnder(dirname(device));
  const below = linkedFrom(join(device, "slaves"));
  return below.length === 0 ? [device] : below.flatMap(disksUnder);
}

function linkedFrom(folder: string): string[] {
  return (namesIn(folder) ?? []).flatMap((name) => realPathOf(join(folder, name)) ?? []);
}
