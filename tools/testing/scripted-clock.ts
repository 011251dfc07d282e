// Gives real kernel workers a made-up clock, so that a test's verdict on speed does not depend on the machine.
// The kernels run and their outputs are judged as ever.
import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { PassThrough, pipeline } from "node:stream";
import { encodeFrame, readFrames } from "../../packages/kernels/src/protocol/frames.js";

const MS_PER_CALL = { slow: 0.04, other: 0.01 };
const realSpawn = childProcess.spawn;

function script(child, isSlow: (description: string) => boolean, mostCycles: number) {
  const { stdin, stdout } = child;
  const requests = new PassThrough();
  const asked = [];
  let msPerCall = MS_PER_CALL.other;
  const bytesOf = (header, payload) => Buffer.concat(encodeFrame(header, [payload]));

  async function* shortened() {
    for await (const { header, payload } of readFrames(requests)) {
      asked.push(header.steps);
      const load = header.steps.find((step) => step.do === "load");
      if (load && isSlow(JSON.stringify(load.arm) + payload.toString("latin1"))) msPerCall = MS_PER_CALL.slow;
      yield bytesOf(
        {
          steps: header.steps.map((step) =>
            step.do === "run" ? { ...step, cycles: Math.min(step.cycles, mostCycles) } : step,
          ),
        },
        payload,
      );
    }
  }
  const replies = new PassThrough();
  async function retime() {
    for await (const { header, payload } of readFrames(stdout, (text) => replies.write(text))) {
      const steps = asked.shift();
      const results = header.results.map((result, at) =>
        steps[at].do === "run"
          ? { ...result, elapsed_ms: msPerCall * steps[at].calls.length * steps[at].cycles }
          : result,
      );
      replies.write(bytesOf({ ...header, results }, payload));
    }
  }

  // A worker that dies shows as the end of its replies.
  pipeline(shortened(), stdin, () => {});
  retime()
    .catch(() => {})
    .finally(() => replies.end());
  return Object.assign(child, { stdin: requests, stdout: replies });
}

function spawnWith(spawn) {
  childProcess.spawn = spawn;
  syncBuiltinESMExports();
}

/**
 * From now on the `slow` arm takes four times as long as the other: one whose description or code matches, or, where
 * only pairs of arms are loaded, the one with that role. Returns the undo.
 */
function scriptClock(slow: RegExp | "control" | "candidate", mostCycles = Number.POSITIVE_INFINITY) {
  let loads = 0;
  const isSlow = (description: string) =>
    slow instanceof RegExp ? slow.test(description) : slow === ["control", "candidate"][loads++ % 2];
  spawnWith((program, args, options) => {
    const child = realSpawn(program, args, options);
    return Array.isArray(args) && args.some((word) => word.endsWith('exec "$@" 3>&1'))
      ? script(child, isSlow, mostCycles)
      : child;
  });
  return () => spawnWith(realSpawn);
}

export async function onScriptedClock<Result>(slow: Parameters<typeof scriptClock>[0], work: () => Promise<Result>) {
  const undo = scriptClock(slow);
  try {
    return await work();
  } finally {
    undo();
  }
}

/** The environment in which a `lanegate` command does the same, with only one real cycle in each turn. */
export function scriptedClockEnv(slow: RegExp) {
  const tsx = new URL("../../node_modules/tsx/dist/loader.mjs", import.meta.url);
  return { NODE_OPTIONS: `--import ${tsx} --import ${import.meta.url}`, SCRIPTED_SLOW: slow.source };
}

if (process.env.SCRIPTED_SLOW) {
  scriptClock(new RegExp(process.env.SCRIPTED_SLOW), 1);
  delete process.env.NODE_OPTIONS;
}
