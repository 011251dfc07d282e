import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { spawnGuarded } from "@lanegate/host";
import { afterEach, expect, it, vi } from "vitest";
import { scratchDir } from "#testing/scratch";
import { openEnergyMeter } from "./energy.js";
import { drmBytes, peakMemory } from "./memory.js";

afterEach(() => void vi.unstubAllEnvs());

it("reads an Intel card's energy counter, and no other sensor's", async () => {
  const root = scratchDir();
  const set = (sensor: string, microjoules: number) => {
    mkdirSync(join(root, sensor), { recursive: true });
    writeFileSync(join(root, sensor, "name"), `${sensor}\n`);
    writeFileSync(join(root, sensor, "energy2_input"), `${microjoules}\n`);
  };
  vi.stubEnv("PATH", root);
  for (const sensor of ["xe", "coretemp"]) set(sensor, 5e6);
  const joules = (await openEnergyMeter(root)).start();
  for (const sensor of ["xe", "coretemp"]) set(sensor, 12e6);
  expect(joules()).toBe(7);
});

it("sums the power of NVIDIA cards over time, and takes the server's own memory there", async () => {
  const bin = scratchDir();
  const script = `case $1 in --query-gpu*) printf '0, 100.00\\n1, [N/A]\\n2, 50.00\\n'; exec sleep 60;; *) printf '77, 900\\n%s, 300\\n' $SERVER;; esac`;
  writeFileSync(join(bin, "nvidia-smi"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
  const meter = await openEnergyMeter(bin);
  await expect.poll(() => meter.start()(), { timeout: 30_000 }).not.toBeNull();
  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
  const joules = meter.start();
  clock.mockReturnValue(performance.now() + 2000);
  expect(joules()).toBeCloseTo(300);
  clock.mockRestore();
  await meter.close();

  const server = await spawnGuarded(["sleep", "60"]);
  vi.stubEnv("SERVER", String(server.pid));
  expect(await peakMemory(server.pid)).toEqual({ memory_bytes: expect.any(Number), card_memory_bytes: 300 * 2 ** 20 });
  await server.stop();
});

it("counts a DRM client once, however many files it has open", () => {
  const client = (id: number, size: string) =>
    `drm-client-id:\t${id}\ndrm-pdev:\t0000:03:00.0\ndrm-resident-gtt:\t9 MiB\ndrm-resident-vram0:\t${size}\n`;
  expect(drmBytes([client(1, "2 MiB"), client(1, "2 MiB"), client(2, "1024 KiB"), "pos:\t0\n"])).toBe(3 * 2 ** 20);
});
