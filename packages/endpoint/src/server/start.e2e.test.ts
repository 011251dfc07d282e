import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { checkValue } from "@lanegate/core";
import { runProgram, sha256 } from "@lanegate/host";
import { serverSchema } from "@lanegate/schema";
import { describe, expect, it } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import { expectToEnd, isRunning } from "#testing/processes";
import { scratchDir } from "#testing/scratch";
import { loopback } from "../testing/loopback.js";
import { identifyServer } from "./identity.js";
import { startServer, withServer } from "./start.js";

const SERVER = [process.execPath, fileURLToPath(new URL("../testing/server.mjs", import.meta.url)), "{port}"];

describe("startServer", () => {
  it("waits for readiness, keeps a log with no key, and stops the whole group", async () => {
    const cwd = scratchDir();
    const spec = { command: [...SERVER, "--api-key", "{env:PASS}"], env: { MODE: "fast" }, stop: ["touch", "stopped"] };
    const options = { cwd, logPath: join(cwd, "logs/server.log"), env: { ...process.env, PASS: "hunter2!" } };
    const reply = await withServer(spec, options, ({ client }) => client.get("/health"));
    expect(reply).toMatchObject({ status: 200, json: { mode: "fast", signedIn: true } });
    expect(readFileSync(options.logPath, "utf8")).toMatch(/^started with \d+ --api-key \[redacted\]\n$/);
    const { pid, child } = reply.json as { pid: number; child: number };
    await expectToEnd(pid, child);
    expect(existsSync(join(cwd, "stopped"))).toBe(true);
  });

  it("finds its key in a script, and takes no setting for a secret", async () => {
    const logPath = join(scratchDir(), "server.log");
    const command = ["sh", "-c", `exec "$@" --api-key {env:K} true`, "sh", ...SERVER];
    const options = { logPath, env: { ...process.env, K: "hunter2!", SORT_BY_KEY: "true" } };
    const reply = await withServer({ command }, options, ({ client }) => client.get("/health"));
    expect(reply.json).toMatchObject({ signedIn: true });
    expect(readFileSync(logPath, "utf8")).toContain("--api-key [redacted] true");
  });

  it("shows the log of a server that ends early", async () => {
    const started = startServer({ command: ["sh", "-c", "echo no model at {port} >&2; exit 4"] });
    await expect(started).rejects.toThrow(/exit code 4.*\nno model at \d+/s);
  });

  it("gives up on a server that never answers", async () => {
    const started = startServer({ command: ["sh", "-c", "sleep 600 # {port}"], ready_timeout: 200 });
    await expect(started).rejects.toMatchObject({ code: "server_not_ready" });
  });

  it("runs `stop`, and ends the server, when its owner is killed", async () => {
    const cwd = scratchDir();
    const spec = { command: SERVER, stop: ["touch", "stopped"] };
    const owner = `const { startServer } = await import(${JSON.stringify(join(REPO_ROOT, "packages/endpoint/dist/index.js"))});
      const { pid } = await startServer(${JSON.stringify(spec)});
      process.stdout.write(String(pid), () => process.kill(process.pid, "SIGKILL"));`;
    const killed = await runProgram([process.execPath, "--input-type=module", "-e", owner], {
      cwd,
      timeoutMs: 120_000,
    });
    expect(killed).toMatchObject({ signal: "SIGKILL", stdout: expect.stringMatching(/^\d+$/) });
    const state = () => [isRunning(killed.stdout), existsSync(join(cwd, "stopped"))];
    await expect.poll(state, { timeout: 30_000 }).toEqual([false, true]);
  });

  it("refuses a port that something else answers on", async () => {
    const { url } = await loopback((response) => response.end());
    await expect(startServer({ command: ["true"], url })).rejects.toMatchObject({ code: "port_taken" });
  });
});

describe("identifyServer", () => {
  it("hashes what the server reads, and not what it writes", async () => {
    const cwd = scratchDir();
    const hub = "hf/hub/models--org--draft";
    const read = ["m-00001-of-00002.gguf", "m-00002-of-00002.gguf", "lib/a.so", `${hub}/snapshots/abc/w.safetensors`];
    for (const name of [...read, "requests.json", `${hub}/refs/main`]) {
      mkdirSync(join(cwd, name, ".."), { recursive: true });
      writeFileSync(join(cwd, name), "abc");
    }
    writeFileSync(join(cwd, "serve"), "abc", { mode: 0o755 });
    const command = `./serve --model=${read[0]} -md org/draft --log-file requests.json -c {env:SIZE} -t {env:THREADS} --api-key {env:PASS} -mu {env:URL}`;
    const env = {
      SIZE: "4096",
      THREADS: "2",
      PASS: "hunter2",
      URL: "https://ann:hunter3@host/m",
      HF_HOME: join(cwd, "hf"),
    };
    expect(await identifyServer({ command: command.split(" "), files: ["lib"] }, { cwd, env })).toEqual({
      files: Object.fromEntries([...read, "serve"].map((name) => [name, sha256("abc")])),
      variables: { SIZE: "4096", THREADS: "2" },
    });
  });

  it.each([
    { command: ["/bin/sh", "--model=candidat.gguf"] },
    { command: ["/bin/sh", "serve", "./candidat"] },
    { command: ["/bin/sh"], env: { LLAMA_ARG_MODEL: "candidat.gguf" } },
  ])("refuses the missing model of %j, unless `files` says that it lies elsewhere", async (spec) => {
    await expect(identifyServer(spec, { cwd: scratchDir() })).rejects.toThrow(/candidat\S* does not exist/);
    await expect(identifyServer({ ...spec, files: ["/bin/sh"] }, { cwd: scratchDir() })).rejects.toThrow(
      "does not exist",
    );
    expect((await identifyServer({ ...spec, files: [] }, { cwd: scratchDir() })).files).toHaveProperty(["/bin/sh"]);
  });

  it("refuses a `stop` program that is not there", async () => {
    await expect(identifyServer({ command: ["/bin/sh"], stop: ["dokcer", "stop"] })).rejects.toThrow(
      "`dokcer`: no such program",
    );
  });

  it("finds models and keys in a script, in a variable and in a JSON setting", async () => {
    const cwd = scratchDir();
    const read = ["my model.gguf", "env.gguf", "a.so", "b.so", "draft/w.safetensors"];
    mkdirSync(join(cwd, "draft"));
    for (const name of [...read, "out.json", "trace.json"]) writeFileSync(join(cwd, name), "abc");
    const script = `exec s -m "my model.gguf" --spec '{"model": "draft"}' --api-key {env:K} >out.json`;
    const env = { LLAMA_ARG_MODEL: "env.gguf", LD_PRELOAD: "./a.so:./b.so", TRACE_FILE: "trace.json" };
    const found = await identifyServer({ command: ["/bin/sh", "-ec", script], env }, { cwd, env: { K: "hunter2" } });
    expect(
      Object.keys(found.files)
        .filter((name) => !name.startsWith("/"))
        .sort(),
    ).toEqual(read.sort());
    expect(found.variables).toEqual({});
  });
});

describe("a server's declaration", () => {
  it.each([
    [{ command: ["sh", "-c", 1] }, {}, "command[2]: expected string"],
    [{ command: ["sh"], ready_timeout: "2s" }, {}, "ready_timeout: expected number"],
    [{ command: ["sh"] }, { cwd: "/no/such/folder" }, "folder /no/such/folder does not exist"],
  ])("is not started as %j with %j", async (spec, options, message) => {
    await expect(startServer(spec, options)).rejects.toThrow(message);
  });

  it("takes numbers, and the mapping that YAML makes of an unquoted {port}", () => {
    expect(serverSchema.parse({ command: ["s", "-t", 1, { port: null }] }).command).toEqual(["s", "-t", "1", "{port}"]);
  });

  it.each([
    { command: ["s", "{port}", "--key", "{env:K}", "-mu", "https://ann:{env:K}@host/m?token={env:K}"] },
    { command: ["sh", "-c", 'PASS="$K" exec s {port} -H "Authorization: Bearer {env:K}" https://{env:K}@host'] },
    { command: ["s", "{port}"], env: { HF_TOKEN: "{env:K}", FUSED_PASS: 1 } },
  ])("takes %j", (server) => expect(checkValue(serverSchema, server).faults).toBeUndefined());

  it.each([
    [{}, "give `url`"],
    [{ command: ["s"] }, "{port}"],
    [{ command: "s --port {port}" }, "list of words"],
    [{ url: "localhost:1", stop: ["x"] }, "needs `command`"],
    [{ command: ["s", "{port}", "--api-key", "abc"] }, "{env:NAME}"],
    [{ command: ["sh", "-c", "s {port} --api-key abc"] }, "{env:NAME}"],
    [{ command: ["s", "{port}", "-mu", "https://ann:abc@host/m"] }, "{env:NAME}"],
    [{ command: ["s", "{port}"], env: { HTTPS_PROXY: "http://ann:abc@host" } }, "{env:NAME}"],
    [{ command: ["s", "{port}"], env: { HF_TOKEN: "abc" } }, "{env:NAME}"],
  ])("refuses %j", (server, message) => {
    expect(checkValue(serverSchema, server).faults?.[0]?.message).toContain(message);
  });
});
