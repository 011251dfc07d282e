import { sha256 } from "@lanegate/host";
import { type Cycle, type Device, type DeviceBuffer, type Launch, moveToCpu, openDevice } from "@lanegate/native";
import type { LaunchMode } from "@lanegate/schema";
import { MAPS_QUESTION } from "../arms/libraries/watch.js";
import { nativeCardSchema, questionSchema } from "../arms/native/messages.js";
import { profileStep } from "../counters/profile-step.js";
import { readProc } from "../protocol/memory.js";
import type { View } from "../protocol/messages.js";
import { bytesOf } from "../workload/tensors.js";
import { type Allocation, allocateAll } from "./allocate.js";
import { answer } from "./answers.js";
import { describeDevice, indexOf } from "./devices.js";
import { type LoadedArm, loadArm } from "./loaded-arm.js";
import type { Handlers } from "./serve.js";
import { threadsRest } from "./settle.js";

/** The protocol's steps on one of the addon's devices. */
export function createHandlers(): Handlers {
  let opened: Device | undefined;
  let arm: LoadedArm | undefined;
  let memory: Allocation | undefined;
  let bound: Launch[][] = [];
  const cycles = new Map<string, Cycle>();
  let scratch = new Uint8Array(0);

  const device = (): Device => need(opened, "a device");
  const rangeOf = ({ buffer, offset, bytes }: Record<"buffer" | "offset" | "bytes", number>): DeviceBuffer =>
    need(memory?.buffers[buffer], `buffer ${buffer}`).slice(offset, bytes);
  const launchesOf = (calls: readonly number[]): Launch[] => calls.flatMap((call) => need(bound[call], `call ${call}`));
  const bindCall = (views: readonly View[]): Launch[] => {
    const named = new Map(views.map((view) => [view.name, rangeOf({ ...view, bytes: bytesOf(view) })]));
    return need(arm, "an arm").launches((name) => need(named.get(name), `the tensor ${name}`));
  };
  const cycleOf = (key: string, mode: LaunchMode, launches: () => Launch[]): Cycle => {
    const cycle = cycles.get(`${mode} ${key}`) ?? device().record(launches(), mode);
    cycles.set(`${mode} ${key}`, cycle);
    return cycle;
  };
  const forgetCalls = (): void => {
    for (const cycle of cycles.values()) cycle.release();
    cycles.clear();
    bound = [];
  };

  return {
    query: ({ question }) => ({
      answer: question === MAPS_QUESTION ? readProc("self/maps") : answer(questionSchema.parse(question)),
    }),
    open(step) {
      const card = nativeCardSchema.parse(step.card);
      opened = openDevice(card.backend, indexOf(card), { threads: card.threads });
      return { device: { ...describeDevice(opened.info), keeps_subnormals: opened.keepsSubnormals() } };
    },
    load(step, payloads) {
      arm = loadArm(device(), step.arm, new Uint8Array(payloads.take(step.bytes)));
      return { loaded: arm.hashes };
    },
    alloc({ sizes, fence }) {
      const old = memory;
      const fenced = fence !== undefined && device().info.backend !== "opencl";
      memory = allocateAll(device(), sizes, fenced ? fence : undefined);
      forgetCalls();
      old?.release();
      return { fenced };
    },
    fill(step) {
      rangeOf(step).fill(step.value * 0x101);
      return {};
    },
    write(step, payloads) {
      rangeOf(step).upload(payloads.take(step.bytes));
      return {};
    },
    read(step, payloads) {
      payloads.give(rangeOf(step).download(new Uint8Array(step.bytes)));
      return {};
    },
    digest(step) {
      // Reused, so that no garbage collector is still at work when the other arm is timed.
      if (scratch.length < step.bytes) scratch = new Uint8Array(step.bytes);
      return { sha256: sha256(rangeOf(step).download(scratch.subarray(0, step.bytes))) };
    },
    bind({ calls }) {
      forgetCalls();
      bound = calls.map(bindCall);
      return {};
    },
    move({ cpu }) {
      moveToCpu(cpu);
      return {};
    },
    run: ({ calls, cycles, mode }) => ({
      elapsed_ms: cycleOf(calls.join(), mode, () => launchesOf(calls)).time(cycles),
    }),
    profile: ({ calls, cycles }) => profileStep(device(), launchesOf(calls), cycles),
    floor({ calls, cycles, mode }) {
      const empty = (): Launch[] => Array.from({ length: calls }, () => device().emptyLaunch());
      return { elapsed_ms: cycleOf(`empty ${calls}`, mode, empty).time(cycles) };
    },
    bandwidth() {
      const { copyBytesPerSecond, readBytesPerSecond } = device().measureBandwidth();
      return { bytes_per_second: Math.max(copyBytesPerSecond, readBytesPerSecond) };
    },
    arithmetic: () => ({ flops_per_second: null }),
    settle: () => ({ rested: threadsRest() }),
    evict() {
      device().flushCache();
      return {};
    },
  };
}

function need<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new Error(`this step needs ${what}, and there is none`);
  return value;
}
