import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, it } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import { expectToEnd, isRunning } from "#testing/processes";
import { spawnGuarded } from "./guarded-process.js";
import { runProgram } from "./run-program.js";

it("returns output and exit code, and caps the output", async () => {
  const result = await runProgram(["sh", "-c", "echo abcdef; echo e >&2; exit 4"], {
    timeoutMs: 60_000,
    maxOutputBytes: 3,
  });
  expect(result).toMatchObject({ code: 4, stdout: "abc", stderr: "e\n", truncated: true, timedOut: false });
});

it("ends the whole group at the time limit, even one that ignores SIGTERM", async () => {
  const result = await runProgram(["sh", "-c", "trap '' TERM; sleep 600 & echo $!; wait"], { timeoutMs: 2000 });
  expect(result).toMatchObject({ timedOut: true, signal: "SIGKILL" });
  await expectToEnd(Number(result.stdout));
});

it("names a program that does not exist", async () => {
  await expect(runProgram(["no-such-program"], { timeoutMs: 1000 })).rejects.toThrow(
    "`no-such-program`: no such program",
  );
});

const IN_GROUP = "sleep 600 & echo $!; wait";
const DAEMON = "setsid sh -c 'echo $$; exec sleep 600' & wait";

it("stops a descendant that left the group, and no other program's", async () => {
  const [first, second] = [await spawnGuarded(["sh", "-c", DAEMON]), await spawnGuarded(["sh", "-c", DAEMON])];
  const pidOf = async ({ child }) => Number(String(await once(child.stdout, "data")));
  const pids = await Promise.all([first, second].map(pidOf));
  await first.stop();
  await expectToEnd(pids[0]);
  expect(isRunning(pids[1])).toBe(true);

  second.child.kill("SIGKILL");
  await second.exited;
  await second.stop();
  await expectToEnd(pids[1]);
});

it.each([IN_GROUP, DAEMON])("leaves nothing of `%s` when the owner is killed outright", async (command) => {
  const script = `import { spawnGuarded } from "@lanegate/host";
    const { child } = await spawnGuarded(["sh", "-c", ${JSON.stringify(command)}]);
    child.stdout.pipe(process.stdout);`;
  const owner = spawn(process.execPath, ["--input-type=module", "-e", script], { cwd: REPO_ROOT });
  const grandchild = Number(String(await once(owner.stdout, "data")));
  expect(isRunning(grandchild)).toBe(true);
  owner.kill("SIGKILL");
  await expectToEnd(grandchild);
});
