import { z } from "zod";

/** `stopped` is a signal from outside, and `protocol` a damaged reply. Neither says anything about the kernel. */
export const workerFaultKindSchema = z.enum(["crash", "hang", "memory", "error", "stopped", "protocol"]);
export type WorkerFaultKind = z.infer<typeof workerFaultKindSchema>;
