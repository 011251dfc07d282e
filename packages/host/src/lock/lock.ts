import { randomBytes } from "node:crypto";
import { readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { argument, checkArguments } from "@lanegate/core";
import { unlessAbsent } from "../absent.js";
import { makeFolder } from "../folder.js";
import { isAlive, thisProcess } from "./owner.js";

// Node has no flock, and the lock libraries wait out a timer before they see that a holder has died. Here each
// contender puts an empty file in the lock's folder, named after its process, and then lists the folder: of two that
// overlap at least one sees the other. Nobody ever takes a lock over, so a dead holder brings no race.

const HEARTBEAT_MS = 15_000;
const SILENT_FOR_DEAD_MS = 4 * HEARTBEAT_MS;
const PATIENCE_MS = 30_000;
const HELD = ".held";

export type Lock = { readonly release: () => Promise<void> } | { readonly release?: undefined; readonly pid: number };

/**
 * Takes the lock that `folder` stands for, or gives the pid that has it. Others give up at once on a `long` holder,
 * and wait for a `brief` one.
 */
export async function takeLock(folder: string, stay: "long" | "brief"): Promise<Lock> {
  checkArguments("takeLock", { folder: [argument.path, folder], stay: [argument.oneOf("long", "brief"), stay] });
  const deadline = performance.now() + PATIENCE_MS;
  for (let round = 1; ; round++) {
    const name = await stakeClaim(folder);
    const claim = join(folder, name);
    const rivals = (await liveClaims(folder)).filter((rival) => rival.name !== name);
    if (rivals.length === 0) return hold(stay === "long" ? [claim + HELD, claim] : [claim]);
    await rm(claim);
    const holder = rivals.find((rival) => rival.name.endsWith(HELD));
    const blocker = holder ?? (performance.now() > deadline ? rivals[0] : undefined);
    if (blocker !== undefined) return { pid: blocker.pid };
    await sleep(Math.random() * Math.min(500, 10 * 2 ** round));
  }
}

/** The last holder may remove the lock's folder while it is empty. */
async function stakeClaim(folder: string): Promise<string> {
  const { place, boot, pid, startTicks } = thisProcess();
  const stake = async (): Promise<string> => {
    makeFolder(folder);
    const name = [await folderId(folder), place, boot, pid, startTicks, randomBytes(4).toString("hex")].join("_");
    await writeFile(join(folder, name), "");
    return name;
  };
  return (await unlessAbsent(stake())) ?? stake();
}

/** The pid of a lock's `long` holder. It works in a folder that cannot be written. */
export async function holderOf(folder: string): Promise<number | undefined> {
  return (await unlessAbsent(liveClaims(folder)))?.find(({ name }) => name.endsWith(HELD))?.pid;
}

async function hold(files: readonly string[]): Promise<Lock> {
  const touch = (): void => {
    for (const file of files) utimes(file, new Date(), new Date()).catch(() => {});
  };
  const heartbeat = setInterval(touch, HEARTBEAT_MS).unref();
  const release = async (): Promise<void> => {
    clearInterval(heartbeat);
    for (const file of files) await forget(file);
  };
  try {
    for (const file of files) await writeFile(file, "");
  } catch (error) {
    await release();
    throw error;
  }
  return { release };
}

async function liveClaims(folder: string): Promise<{ name: string; pid: number }[]> {
  const [self, here] = [thisProcess(), await folderId(folder)];
  const live = [];
  for (const name of await readdir(folder)) {
    const [madeIn, place = "", boot = "", pid, startTicks = ""] = name.split("_");
    const owner = { place, boot, pid: Number(pid), startTicks };
    // A claim that came along with a copy of the folder holds nothing.
    const alive = madeIn === here && (isAlive(owner, self) ?? (await isBeating(join(folder, name))));
    if (alive) live.push({ name, pid: owner.pid });
    else await forget(join(folder, name));
  }
  return live;
}

async function isBeating(file: string): Promise<boolean> {
  return Date.now() - ((await unlessAbsent(stat(file)))?.mtimeMs ?? 0) < SILENT_FOR_DEAD_MS;
}

async function folderId(folder: string): Promise<string> {
  return String((await stat(folder, { bigint: true })).ino);
}

/** A claim that cannot be removed stops counting when its process ends. */
async function forget(file: string): Promise<void> {
  await rm(file, { force: true }).catch(() => {});
}
