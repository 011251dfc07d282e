import type { Backend } from "../arms/backend.js";
import { KernelError } from "../errors.js";
import type { WorkloadSource } from "../workload/workload.js";

function unavailable(): never {
  throw new KernelError("unavailable", "backend_unavailable", "this build has no torch backend");
}

export const torchBackend: Backend = { claims: () => false, cards: unavailable, prepare: unavailable };
export const tensorWorkloads: WorkloadSource = { claims: () => false, open: unavailable };
