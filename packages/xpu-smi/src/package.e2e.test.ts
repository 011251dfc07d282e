import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import { idleArcMachine } from "#testing/observer";
import { scratchDir } from "#testing/scratch";
import { runXpuSmi } from "./client.js";
import { parse, parsePs } from "./index.js";

const DIST = join(REPO_ROOT, "packages/xpu-smi/dist");
const node = (args, input) => spawnSync(process.execPath, args, { input, encoding: "utf8", cwd: dirname(DIST) });
const bin = (args, input) => node([join(DIST, "bin.js"), ...args], input);
const PS = "PID  Command  DeviceID  SHR  MEM\n7  python  0  0  2\n";

describe("the client", () => {
  it("gives the raw bytes, the pid of the tool's own rows and the binary's hash", async () => {
    const { dir, path } = idleArcMachine();
    const run = await runXpuSmi(["ps", "-j"], { env: { PATH: `${dir}:${process.env.PATH}` } });
    expect(run).toMatchObject({ path, exitCode: 0, timedOut: false, truncated: false });
    expect(run.sha256).toBe(createHash("sha256").update(readFileSync(path)).digest("hex"));
    expect(parsePs(run.stdout).processes.map(({ pid }) => pid)).toEqual(Array(4).fill(run.pid));
  });

  it.each([
    ["a hang", "sleep 100", { timeoutMs: 300 }, { timedOut: true }],
    ["endless output", "yes", { maxOutputBytes: 1000 }, { truncated: true, stdout: { length: 1000 } }],
    ["a crash", "kill -SEGV $$", {}, { exitSignal: "SIGSEGV", timedOut: false }],
    ["a wait for the keyboard", "read key; exit 3", {}, { exitCode: 3 }],
  ])("survives %s, and reaps the tool", async (_name, shell, options, outcome) => {
    const { path, does } = idleArcMachine();
    does("ps", shell);
    const run = await runXpuSmi(["ps", "-j"], { path, ...options });
    expect({ ...run, stdout: { length: run.stdout.length } }).toMatchObject(outcome);
    expect(() => process.kill(run.pid, 0)).toThrow("ESRCH");
  });

  it("throws when there is no tool, or it is told to stop", async () => {
    await expect(runXpuSmi([], { path: "/no/such/xpu-smi" })).rejects.toMatchObject({ code: "cannot_run" });
    const { path, does } = idleArcMachine();
    does("ps", "sleep 100");
    await expect(runXpuSmi(["ps", "-j"], { path, signal: AbortSignal.timeout(200) })).rejects.toThrow(/abort/);
  });
});

describe("the built package", () => {
  it("loads from CommonJS, with one error class", () => {
    const script = `const { XpuSmiError, parse } = require("@lanegate/xpu-smi");
      require("@lanegate/xpu-smi/client").runXpuSmi([], { path: "/none" })
        .catch((error) => console.log(error instanceof XpuSmiError, parse(${JSON.stringify(PS)}).kind));`;
    expect(node(["-e", script]).stdout).toBe("true ps\n");
  });

  it("has parsers that import nothing from outside", () => {
    const files = new Set(["./index.js"]);
    for (const file of files) {
      for (const [, name] of readFileSync(join(DIST, file), "utf8").matchAll(/(?:from|import) "([^"]+)";/g))
        files.add(name);
    }
    expect([...files].filter((name) => !name.startsWith("./"))).toEqual([]);
  });

  it("turns a file or its input into JSON", () => {
    const file = join(scratchDir(), "ps.txt");
    writeFileSync(file, PS);
    expect(JSON.parse(bin([file]).stdout).processes).toMatchObject([{ pid: 7, memoryBytes: 2048 }]);
    expect(JSON.parse(bin(["--tool-version", "1.2.39"], PS).stdout).processes).toMatchObject([{ memoryBytes: 2000 }]);
  });

  it("prints a long dump in pieces, as one document", () => {
    const dump = `Timestamp, DeviceId, GPU Power (W)\n${"10:00:00.000, 0, 50.00\n".repeat(501)}`;
    expect(bin([], dump).stdout).toBe(`${JSON.stringify(parse(dump), null, 2)}\n`);
    expect(() => parse("\n".repeat(1_000_001))).toThrow(expect.objectContaining({ code: "too_large" }));
  });

  it("exits 1 for the tool's error and 2 for a missing file, with no stack", () => {
    const [failed, missing] = [bin([], "null"), bin(["/no/such/file"])];
    expect([failed.status, JSON.parse(failed.stdout).error.code]).toEqual([1, "no_devices"]);
    expect([missing.status, missing.stderr.trim().split("\n").length]).toEqual([2, 1]);
  });

  it("streams 100 MB of dump in a 32 MB heap", () => {
    const script = `import { streamDump } from "@lanegate/xpu-smi";
      const block = "10:00:00.000,    0, 21.50, 194.92, 2800, 55.00, 54.00, 86.91,   48, 28381.54, Not Throttled\\n".repeat(1000);
      function* source() {
        yield "Timestamp, DeviceId, GPU Utilization (%), GPU Power (W), GPU Frequency (MHz), a, b, c, d, GPU Memory Used (MiB), Throttle reason\\n";
        for (let at = 0; at < 1100; at += 1) yield Buffer.from(block);
      }
      let rows = 0;
      for await (const row of streamDump(source())) rows += row.frequencyMHz / 2800;
      console.log(rows, block.length * 1100 > 1e8);`;
    expect(node(["--max-old-space-size=32", "--input-type=module", "-e", script]).stdout).toBe("1100000 true\n");
  });
});
