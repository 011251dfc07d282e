import { z } from "zod";
import { timeoutMsSchema } from "../primitives.js";

export const counterGateSchema = z.enum([
  "calls",
  "launches",
  "geometry",
  "spills",
  "registers",
  "valid_samples",
  "memory_bytes",
  "cache_bytes",
  "active_share",
  "occupancy",
  "stall_share",
  "instructions",
  "cache_misses",
  "cpu_time",
]);
export type CounterGate = z.infer<typeof counterGateSchema>;

export const counterProfilerSchema = z.enum(["ncu", "unitrace", "perf"]);
export type CounterProfiler = z.infer<typeof counterProfilerSchema>;

export const launchShapeSchema = z.strictObject({
  groups: z.int().positive().describe("Work-groups or blocks, over all dimensions"),
  items: z.int().positive().describe("Work-items or threads in a group, over all dimensions"),
});

const expectationSchema = z.strictObject({
  launches: z.int().positive().optional().describe("Kernel launches in one call"),
  geometry: z
    .union([launchShapeSchema, z.array(launchShapeSchema).min(1)])
    .optional()
    .describe("The shape of the launch, or a list of them if the arm has several kernels"),
});

export const countersSectionSchema = z
  .strictObject({
    mandatory: z
      .array(counterGateSchema)
      .optional()
      .describe(
        "Gates that must pass beside the card's own mandatory ones. `prepare` refuses one that it cannot measure",
      ),
    expect: z
      .strictObject({ control: expectationSchema.optional(), candidate: expectationSchema.optional() })
      .optional()
      .describe("What each arm should launch. Known without saying for all but PyTorch arms"),
    max_rise_percent: z
      .number()
      .nonnegative()
      .optional()
      .describe("How far bytes and other counts may rise over the control's; 2 by default"),
    max_shift_points: z
      .number()
      .nonnegative()
      .optional()
      .describe("How far active share and occupancy may fall, and stall share rise; 0.5 by default"),
    max_registers: z
      .int()
      .positive()
      .optional()
      .describe("Registers a thread of the candidate may use. Makes the gate mandatory"),
    calls: z
      .int()
      .min(1)
      .max(100_000)
      .optional()
      .describe("Calls profiled in each leg. By default 517 on Intel, 4 on NVIDIA and 47 elsewhere"),
    profiler_path: z
      .string()
      .min(1)
      .optional()
      .describe("Where ncu or unitrace is, if not on the PATH. The card decides which of them is used"),
    timeout: timeoutMsSchema.optional().describe("Of one profiled leg; 10min by default"),
  })
  .describe("Launch facts and hardware counters, once the `kernel` stage has passed");
export type CountersSection = z.infer<typeof countersSectionSchema>;
