import { cpSync, readdirSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { holderOf, takeLock } from "./lock.js";

const FIELDS = ["folder", "place", "boot", "pid", "start"];

/** A held lock, whose holder is then made out to differ from this process in one way. */
async function heldByAnother(field: string): Promise<string> {
  const folder = scratchDir();
  await takeLock(folder, "long");
  for (const name of readdirSync(folder)) {
    renameSync(join(folder, name), join(folder, name.split("_").with(FIELDS.indexOf(field), "1").join("_")));
  }
  return folder;
}

describe("a lock", () => {
  it("goes to one of many, and to the next once released", async () => {
    const folder = scratchDir();
    const locks = await Promise.all(Array.from({ length: 20 }, () => takeLock(folder, "long")));
    const held = locks.filter(({ release }) => release !== undefined);
    expect(held).toHaveLength(1);
    expect(await holderOf(folder)).toBe(process.pid);
    await held[0]?.release?.();
    expect(await takeLock(folder, "long")).toHaveProperty("release");
  });

  it("is waited for if its holder is brief", async () => {
    const folder = scratchDir();
    let holders = 0;
    const visit = async (): Promise<number> => {
      const lock = await takeLock(folder, "brief");
      const company = ++holders;
      await new Promise((resolve) => setTimeout(resolve, 5));
      holders--;
      await lock.release?.();
      return company;
    };
    expect(await Promise.all([visit(), visit(), visit(), visit()])).toEqual([1, 1, 1, 1]);
  });

  it("is not held across a reboot, nor in a copy of its folder", async () => {
    expect(await takeLock(await heldByAnother("boot"), "long")).toHaveProperty("release");
    const [folder, copy] = [scratchDir(), scratchDir()];
    await takeLock(folder, "long");
    cpSync(folder, copy, { recursive: true });
    expect(await holderOf(copy)).toBeUndefined();
  });

  it.runIf(process.platform === "linux")("is not held by a process that reuses the holder's pid", async () => {
    expect(await holderOf(await heldByAnother("start"))).toBeUndefined();
  });

  it("is held from another machine until its heartbeat stops", async () => {
    const folder = await heldByAnother("place");
    expect(await takeLock(folder, "long")).toEqual({ pid: process.pid });
    for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);
    expect(await takeLock(folder, "long")).toHaveProperty("release");
  });
});
