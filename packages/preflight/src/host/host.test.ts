import { mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { preflightSectionSchema } from "@lanegate/schema";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { describeWithShared, sharedPath } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { storageGates } from "../judge/storage.js";
import { planPreflight } from "../plan.js";
import { parseFdinfo, scanDrmClients } from "./fdinfo.js";
import { attestStorage } from "./storage.js";

/** A tree of files. A value that starts with `->` is a link; `->/` is from the tree's root, and `->//` from the real one. */
function tree(files) {
  const root = scratchDir();
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    if (!content.startsWith("->")) writeFileSync(path, content.replaceAll("ROOT", root.replaceAll(" ", "\\040")));
    else symlinkSync(content.startsWith("->//") ? content.slice(3) : join(root, content.slice(2)), path);
  }
  return root;
}

describeWithShared("fdinfo of a real B70", () => {
  it("has the facts of the corpus index", () => {
    const { files } = JSON.parse(readFileSync(sharedPath("corpus/xpu-smi/index.json"), "utf8"));
    const { file, expect: facts } = files.find((entry) => entry.file.startsWith("fdinfo"));
    const { driver, pciAddress, clientId, residentBytes, work } = parseFdinfo(
      readFileSync(sharedPath(`corpus/xpu-smi/${file}`), "utf8"),
    );
    expect({ driver, bdf: pciAddress, clientId, vramResidentBytes: residentBytes, computeCycles: work.ccs }).toEqual(
      facts,
    );
  });
});

describe("fdinfo", () => {
  const xe = (id, vram) =>
    `pos:\t0\ndrm-driver:\txe\ndrm-client-id:\t${id}\ndrm-pdev:\t0000:03:00.0\ndrm-total-vram0:\t${vram}\ndrm-cycles-ccs:\t0\ndrm-total-cycles-ccs:\t99999\ndrm-engine-capacity-vcs:\t2\n`;

  it("reads i915, whose units change from line to line", () => {
    const text = "drm-driver: i915\ndrm-total-local0: 3 MiB\ndrm-resident-local0: 4096\ndrm-engine-render: 25 ns\n";
    expect(parseFdinfo(text)).toMatchObject({ memoryBytes: 3 * 2 ** 20, residentBytes: 4096, work: { render: 25 } });
    expect(parseFdinfo("pos:\t0\nflags:\t02\n")).toBeNull();
  });

  it("gives a number or null for any damaged text", () => {
    const keys = fc.constantFrom("client-id", "total-vram0", "resident-local", "cycles-rcs", "pdev", "__proto__");
    const values = fc.oneof(fc.string(), fc.constantFrom("12", "7 KiB", "-1", "1e9 MiB", "9".repeat(400)));
    const lines = fc.array(fc.tuple(keys, values).map(([key, value]) => `drm-${key}:\t${value}`));
    fc.assert(
      fc.property(lines, (damaged) => {
        const { clientId, memoryBytes, residentBytes, work } = parseFdinfo(["drm-driver: xe", ...damaged].join("\n"));
        const amounts = [clientId, memoryBytes, residentBytes, ...Object.values(work)];
        return amounts.every((amount) => amount === null || (Number.isFinite(amount) && amount >= 0));
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it("finds a holder that has run nothing, once, and passes over one that only opened the card", () => {
    const proc = tree({
      "10/fd/3": "->//dev/dri/renderD128",
      "10/fd/4": "->//dev/dri/renderD128",
      "10/fdinfo/3": xe(1, "2048 KiB"),
      "10/fdinfo/4": xe(1, "2048 KiB"),
      "11/fd/3": "->//dev/dri/card0",
      "11/fdinfo/3": xe(2, "0"),
      "12/cmdline": "another user's\0",
    });
    expect(scanDrmClients(proc)).toMatchObject({
      clients: [{ pid: 10, memoryBytes: 2 ** 21 }],
      unreadableProcesses: 1,
    });
  });
});

describe("storage", () => {
  const NVME = "sys/devices/pci0000:00/0000:01:00.0/nvme/nvme0/nvme0n1";
  const SATA = "sys/devices/pci0000:00/ata1/block/sda";
  const DM = "sys/devices/virtual/block";
  const machine = tree({
    "proc/self/mountinfo": [
      "1 0 0:30 / / rw - overlay overlay rw",
      "2 1 8:0 / ROOT/plain rw - xfs /dev/sda rw",
      "3 1 259:2 / ROOT/plain rw shared:1 - ext4 /dev/nvme0n1p2 rw",
      "4 1 253:1 / ROOT/crypt rw - ext4 /dev/mapper/vg-work rw",
      "5 1 253:2 / ROOT/mixed rw - xfs /dev/mapper/vg-both rw",
      "6 1 0:44 / ROOT/pool rw - btrfs /dev/nvme0n1p2 rw",
    ].join("\n"),
    ...Object.fromEntries(["plain", "plainer", "crypt", "mixed", "pool"].map((name) => [`${name}/file`, ""])),
    [`${NVME}/nvme0n1p2/partition`]: "2",
    [`${SATA}/size`]: "1",
    [`${DM}/dm-0/slaves/nvme0n1p2`]: `->${NVME}/nvme0n1p2`,
    [`${DM}/dm-1/slaves/dm-0`]: `->${DM}/dm-0`,
    [`${DM}/dm-2/slaves/dm-0`]: `->${DM}/dm-0`,
    [`${DM}/dm-2/slaves/sda`]: `->${SATA}`,
    "sys/fs/btrfs/0123/devices/nvme0n1p2": `->${NVME}/nvme0n1p2`,
    "sys/dev/block/259:2": `->${NVME}/nvme0n1p2`,
    "sys/dev/block/253:1": `->${DM}/dm-1`,
    "sys/dev/block/253:2": `->${DM}/dm-2`,
  });

  it.each([
    ["plain", { source: "/dev/nvme0n1p2", filesystem: "ext4", major_minor: "259:2", nvme_sysfs_verified: true }],
    ["crypt", { source: "/dev/mapper/vg-work", disks: ["nvme0n1"], nvme_sysfs_verified: true }],
    ["mixed", { disks: ["nvme0n1", "sda"], nvme_sysfs_verified: false }],
    ["pool", { filesystem: "btrfs", nvme_sysfs_verified: true }],
    ["plainer", { filesystem: "overlay", nvme_sysfs_verified: null }],
  ])("traces %s to its disks", async (folder, facts) => {
    expect(await attestStorage(join(machine, folder), machine)).toMatchObject(facts);
  });

  it("agrees with this machine's own device number", async () => {
    const { dev } = statSync("/proc");
    const major_minor = `${(dev >> 8) & 0xfff}:${(dev & 0xff) | ((dev >> 12) & 0xfff00)}`;
    expect(await attestStorage("/proc")).toMatchObject({ filesystem: "proc", major_minor });
  });

  it("is a gate only where asked", async () => {
    const verdicts = async (folder, storage) => {
      const plan = planPreflight(preflightSectionSchema.parse({ storage }));
      return storageGates(plan, await attestStorage(join(machine, folder), machine)).map(({ verdict }) => verdict);
    };
    expect(await verdicts("mixed", {})).toEqual([]);
    expect(await verdicts("plain", { filesystem: "ext4", nvme: true, min_free: "1 kB" })).toEqual([
      "pass",
      "pass",
      "pass",
    ]);
    expect(await verdicts("mixed", { major_minor: "259:2", nvme: true, min_free: "9000TiB" })).toEqual([
      "fail",
      "fail",
      "fail",
    ]);
    expect(await verdicts("plainer", { nvme: true })).toEqual(["unknown"]);
  });
});
