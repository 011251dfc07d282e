import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { findProgram, type GuardedProcess, spawnGuarded } from "@lanegate/host";
import { vi } from "vitest";
import { describeNeeding } from "./needs.js";

export const NODES = ["n1", "n2"];
const PATIENCE = { timeout: 60_000, interval: 250 };
const SBIN = { PATH: `${process.env.PATH}:/usr/sbin` };

export function describeWithSlurm(name: string, suite: () => void): void {
  const present = ["slurmctld", "slurmd", "munged", "sbatch"].every((each) => findProgram(each, SBIN) !== null);
  describeNeeding("Slurm, and root to start it", present && process.getuid?.() === 0, name, suite);
}

export interface Cluster {
  /** What a client of this cluster needs. */
  readonly env: { SLURM_CONF: string };
  run(...argv: string[]): string;
  /** Kills the node's daemon, and all that it started, at once. The controller is then told that it is down. */
  killNode(name: string): Promise<void>;
  startNode(name: string): Promise<void>;
  stop(): Promise<void>;
}

/** A real Slurm of two nodes on loopback, with all its files in a folder of its own. Each node has one pretend GPU. */
export async function startCluster(): Promise<Cluster> {
  const dir = mkdtempSync(join(tmpdir(), "lanegate-slurm-"));
  chmodSync(dir, 0o755);
  const env = { SLURM_CONF: join(dir, "slurm.conf") };
  writeFileSync(env.SLURM_CONF, configuration(dir, await freePorts(3)));
  writeFileSync(join(dir, "gres.conf"), "Name=gpu File=/dev/null\n");
  writeFileSync(join(dir, "munge.key"), randomBytes(128), { mode: 0o600 });
  for (const name of ["state", ...NODES]) mkdirSync(join(dir, name));

  const daemons = new Map<string, GuardedProcess>();
  const start = async (name: string, ...argv: string[]): Promise<void> => {
    daemons.set(name, await spawnGuarded(argv, { env: { ...SBIN, ...env }, stdio: "ignore" }));
  };
  const run = (program = "", ...args: string[]): string =>
    execFileSync(program, args, { env: { ...SBIN, ...env }, encoding: "utf8", stdio: "pipe" }).trim();
  const startNode = async (name: string): Promise<void> => {
    await start(name, "slurmd", "-D", "-c", "-N", name);
    await vi.waitUntil(
      () => /^(idle|mixed|allocated)$/.test(run("sinfo", "-h", "-p", "main", "-n", name, "-o", "%T")),
      PATIENCE,
    );
  };

  const files = ["key", "pid", "log", "seed"].map((kind) => `--${kind}-file=${dir}/munge.${kind}`);
  await start("munged", "munged", "--foreground", "--force", `--socket=${dir}/munge.socket`, ...files);
  await vi.waitUntil(() => existsSync(join(dir, "munge.socket")), PATIENCE);
  await start("slurmctld", "slurmctld", "-D");
  await Promise.all(NODES.map(startNode));
  return {
    env,
    run,
    startNode,
    async killNode(name) {
      const daemon = daemons.get(name) as GuardedProcess;
      for (const pid of [...processesOn(env.SLURM_CONF, name), daemon.pid]) kill(pid);
      await daemon.stop(0);
      run("scontrol", "update", `NodeName=${name}`, "State=DOWN", "Reason=killed");
    },
    async stop() {
      for (const pid of NODES.flatMap((name) => processesOn(env.SLURM_CONF, name))) kill(pid);
      await Promise.all([...daemons.values()].map((daemon) => daemon.stop(2000)));
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

function configuration(dir: string, [controller, ...ports]: number[]): string {
  const host = hostname().split(".")[0];
  const node = (name: string, at: number): string =>
    `NodeName=${name} NodeHostname=${host} NodeAddr=127.0.0.1 Port=${ports[at]} CPUs=1 Gres=gpu:1`;
  return `ClusterName=test
SlurmctldHost=${host}(127.0.0.1)
SlurmctldPort=${controller}
SlurmUser=root
AuthInfo=socket=${dir}/munge.socket,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=${dir}/state
SlurmctldPidFile=${dir}/slurmctld.pid
SlurmctldLogFile=${dir}/slurmctld.log
SlurmdSpoolDir=${dir}/%n
SlurmdPidFile=${dir}/%n.pid
SlurmdLogFile=${dir}/%n.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
GresTypes=gpu
ReturnToService=2
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
${NODES.map(node).join("\n")}
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=second Nodes=n2 State=UP
`;
}

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** The processes of this cluster's jobs on one node, and the `slurmstepd` above each job, which comes first. */
function processesOn(conf: string, node: string): number[] {
  const read = (pid: number, file: string): string => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, "latin1");
    } catch {
      return "";
    }
  };
  const jobs = readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      const variables = read(pid, "environ").split("\0");
      return variables.includes(`SLURM_CONF=${conf}`) && variables.includes(`SLURMD_NODENAME=${node}`);
    });
  const parents = jobs.map((pid) => Number(/^PPid:\s*(\d+)/m.exec(read(pid, "status"))?.[1]));
  return [...parents.filter((pid) => read(pid, "comm").startsWith("slurmstepd")), ...jobs];
}

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It ended with its parent.
  }
}
