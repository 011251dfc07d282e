/** What the arms compute. The gather, `tensors:` and a problem file are each one of these. */
import type { JsonValue } from "@lanegate/core";
import type {
  CorpusAudit,
  KernelBackendName,
  KernelPlan,
  KernelSection,
  RouteMaps,
  TensorSpec,
} from "@lanegate/schema";
import type { Card } from "../arms/backend.js";
import type { CodeStore, LaneOptions } from "../lane/parts.js";
import type { Workload } from "../workload/workload.js";
import type { CaseSignature, Signature } from "./signature.js";

export type PlannedProblem = NonNullable<KernelPlan["problem"]>;
export type PlannedCase = PlannedProblem["cases"][number];

export interface Described {
  readonly signature: Signature;
  /** What the plan says of a problem, but for each case's workload and timing. */
  readonly problem?: Omit<PlannedProblem, "cases"> & { readonly cases: Omit<PlannedCase, "workload" | "timing">[] };
  /** Stage 0, where the inputs have one. */
  audit?(): Promise<CorpusAudit>;
  /** One for each case. */
  open(routeMaps: RouteMaps): Promise<Workload[]>;
}

export interface Operation {
  /** How a message names it. */
  readonly name: string;
  /** The section's keys that only it reads. Unless it is the default operation, the first chooses it. */
  readonly keys: readonly (keyof KernelSection)[];
  /** The backend of both arms, where only one can serve it. */
  readonly backend?: KernelBackendName;
  /** Whether it knows the right outputs without a control. */
  readonly hasOracle: boolean;
  /** The workers that it needs beside the arms'. */
  readonly judges: number;
  describe(options: LaneOptions, card: () => Promise<Card>, code: CodeStore): Promise<Described>;
  /** The workloads of a stored plan. */
  reopen(plan: KernelPlan, options: LaneOptions): Promise<Workload[]>;
  /** Looks afresh at whatever decides the inputs. */
  identify(options: LaneOptions): Promise<JsonValue>;
  /** The section with no more inputs than a benchmark checks. */
  shorten?(section: KernelSection, epochs: number): KernelSection;
  /** Drops old files from a cache that quick commands share. */
  tidy?(options: LaneOptions): Promise<void>;
}

/** The signature of an operation that has one shape, and only tensors as inputs. */
export function onlyCase(tensors: readonly TensorSpec[], values: CaseSignature["values"] = {}): CaseSignature {
  const order = tensors.filter(({ role }) => role === "input").map(({ name }) => name);
  return { name: "", sizes: {}, tensors, values, order };
}
