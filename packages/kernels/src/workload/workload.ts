import type { JsonValue } from "@lanegate/core";
import type { KernelPlan, TensorSpec } from "@lanegate/schema";
import type { CodeStore, LaneCard, LaneOptions } from "../lane/parts.js";
import type { Setting } from "../protocol/messages.js";
import type { Examiner } from "./examiner.js";

/** What both arms compute on, in one case of an operation. */
export interface Workload {
  /** Hashes, shapes and seeds: whatever decides the inputs. The packet binds it. */
  readonly identity: Readonly<Record<string, JsonValue>>;
  /** In the order in which a call is given them. */
  readonly tensors: readonly TensorSpec[];
  /** What a call needs beside its tensors. */
  readonly setting: Setting;
  /** Epochs from 0 run before timing. */
  readonly preTimingEpochs: number;
  /** The epochs that follow them run after timing. */
  readonly postTimingEpochs: number;
  /** How far the candidate's values may lie from the control's. With a number, the record does not say "exact". */
  readonly ulpTolerance: number | null;
  /** Whether it knows the right outputs. Otherwise the control is the reference. */
  readonly hasOracle: boolean;
  /** Inputs that differ only in a `reweighted` draw. */
  readonly weights?: readonly string[];
  /** Inputs that no draw changes, though they are not declared constant. */
  readonly fixed?: readonly string[];
  /** Where it is known, the timing is sized by it. */
  readonly pace?: { readonly callMs: number; readonly graphs: boolean };
  /** For one run of the arms on this card. */
  examiner(lane: ExaminedLane, card: LaneCard): Promise<Examiner>;
}

/** What an examiner needs of a lane with one case. */
interface ExaminedLane {
  readonly plan: KernelPlan;
  readonly options: LaneOptions;
  readonly code: CodeStore;
  readonly workload: Workload;
}
