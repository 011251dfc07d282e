import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { findProgram, makeFolder, pciAddressOf, uuidDigitsOf, writeFileDurably } from "./index.js";

it("makes folders, and names why it cannot", () => {
  const dir = scratchDir();
  expect([makeFolder(join(dir, "a/b")), makeFolder(join(dir, "a/b"))]).toEqual([true, false]);
  writeFileSync(join(dir, "file"), "");
  for (const path of ["file", "file/a"]) expect(() => makeFolder(join(dir, path))).toThrow("a file is in the way");
});

it.runIf(existsSync("/proc"))("refuses a folder under /proc at once", () => {
  expect(() => makeFolder("/proc/lanegate/work")).toThrow("cannot make the folder /proc/lanegate/work");
});

it("writes a read-only file in place of a link, and leaves what that pointed at", async () => {
  const dir = scratchDir();
  writeFileSync(join(dir, "mine"), "kept");
  symlinkSync(join(dir, "mine"), join(dir, "out"));
  await writeFileDurably(join(dir, "out"), "new", 0o444);
  expect(readdirSync(dir).map((name) => readFileSync(join(dir, name), "utf8"))).toEqual(["kept", "new"]);
  expect(statSync(join(dir, "out")).mode & 0o222).toBe(0);
});

it("looks for a program only where it is told to", () => {
  const dir = scratchDir();
  writeFileSync(join(dir, "tool"), "", { mode: 0o755 });
  expect(findProgram("tool", { PATH: `:${dir}` })).toBe(join(dir, "tool"));
  expect(findProgram(join(dir, "tool"), {})).toBe(join(dir, "tool"));
  expect([findProgram("sh", {}), findProgram(dir)]).toEqual([null, null]);
});

it("gives a card one name, however a tool writes it", () => {
  for (const each of ["00000000:3B:00.0", "0000:3b:00.0", "3b:00.0"]) expect(pciAddressOf(each)).toBe("0000:3b:00.0");
  const uuid = "AAAAAAAA-2222-3333-4444-555555555555";
  const digits = "aaaaaaaa222233334444555555555555";
  for (const each of [`GPU-${uuid}`, `MIG-${uuid}`, uuid, digits]) expect(uuidDigitsOf(each)).toBe(digits);
  expect([pciAddressOf("3"), uuidDigitsOf("cpu"), uuidDigitsOf(null)]).toEqual([null, null, null]);
});
