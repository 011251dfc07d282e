import { onTestFinished } from "vitest";
import { type StandIn, type StandInState, startStandIn } from "../localmaxxing/stand-in.js";

export { STAND_IN_KEY } from "../localmaxxing/stand-in.js";

/** A LocalMaxxing stand-in for one test. Count its `runs`. */
export async function standIn(settings?: Partial<StandInState>): Promise<StandIn> {
  const service = await startStandIn(settings);
  onTestFinished(service.close);
  return service;
}
