import type { Block, JsonValue, WorkOptions } from "@lanegate/core";
import type {
  Campaign,
  CampaignAction,
  CampaignCandidate,
  CampaignCard,
  Identities,
  Judgement,
  SealedFile,
  StageMode,
} from "@lanegate/schema";
import type { ZodType } from "zod";
import type { Finding } from "./finding.js";
import type { IdleRequest } from "./idle-request.js";

/**
 * One part of a campaign. `prepare` calls `plan`, `identify`, then `observe` and `judge` as a rehearsal. `freeze` calls
 * `identify`. `run` calls `identify`, `observe` and `judge`, and `verify` calls `judge` alone.
 *
 * Plans and observations are plain JSON. Each is stored, and read back through its schema, before it is used.
 */
export interface Stage<Plan = unknown, Observations = unknown, Section = unknown> extends Judge<Plan, Observations> {
  /** What the campaign file may hold under the stage's name. Each context then has it as `section`. */
  readonly sectionSchema?: ZodType<Section>;

  /** Whether `observe` knows the mode `smoke`. */
  readonly smokes?: boolean;

  /** Whether this campaign's candidate gets a smoke test even if nobody asks, so that a slip in it spends nothing. */
  smokesUnasked?(campaign: Campaign): boolean;

  /** Stage 0: applies defaults, builds, generates and audits. It never loads the candidate. */
  plan(context: PlanContext & WithSection<Section>): Promise<Planned<Plan>>;

  /**
   * Looks afresh at whatever outside the work directory the result depends on: the user's source files, the corpus,
   * compilers, drivers, cards. The campaign's keys, the built files, the environment and versions are bound already.
   */
  identify(plan: Plan, context: StageContext & WithSection<Section>): Promise<Identities>;

  /**
   * Does the work, and leaves no process behind. A candidate's crash or hang is an observation. Throw only for a
   * fault of the harness or the machine, which ends a run as `unmeasured`.
   */
  observe(plan: Plan, context: ObserveContext & WithSection<Section>): Promise<Observations>;

  /** What the report shows of a run, after the stage's gates. Every string is shown as text. */
  report?(result: StageResult<Plan, Observations>): readonly Block[];

  /** What this machine has of all that the stage can use. A lack is a finding, never an error. */
  doctor?(options: WorkOptions): Promise<Finding[]>;
}

export type WithSection<Section> = unknown extends Section
  ? { readonly section?: Section }
  : { readonly section: Section };

/** The half of a stage that `verify` needs. */
export interface Judge<Plan = unknown, Observations = unknown> {
  /** Its key in the campaign file, and the name of its packet. */
  readonly name: string;
  /** Raised when stored evidence would get other gates. `judge` must then go on serving the older versions. */
  readonly judgeVersion: number;
  readonly planSchema: ZodType<Plan>;
  readonly observationsSchema: ZodType<Observations>;

  /** Pure: no clock, file, device or addon. In a rehearsal, gates on speed are not mandatory. */
  judge(plan: Plan, observations: Observations, context: JudgeContext): Judgement;
}

export interface Planned<Plan> {
  /** All that `observe` and `judge` need of the campaign, thresholds included. It names built files relatively. */
  readonly plan: Plan;
  /** `null` if the stage has none of its own. The hash must not depend on paths, times or thresholds. */
  readonly candidate: CampaignCandidate | null;
  /** The cards that its workers open. Left out, they are the campaign's `devices`, as the idle check finds them. */
  readonly cards?: readonly CampaignCard[];
  /** A server that is already up, and so may be on the cards. Left out, nobody may be there when the stage begins. */
  readonly serverUrl?: string;
}

export interface StageContext extends Required<WorkOptions> {
  readonly campaign: Campaign;
  /** The campaign file's folder, where its relative paths start. */
  readonly baseDir: string;
  /**
   * For what `plan` builds or copies, shared by all stages. It is hashed and made read-only after planning, and
   * hashed again just before the candidate is loaded. Run these bytes, not the originals, and add nothing later.
   */
  readonly builtDir: string;
  /** For what can be made again, such as the corpus. It is unsealed, and kept from one `prepare` to the next. */
  readonly cacheDir: string;
}

export interface PlanContext extends StageContext {
  /** The plan of an earlier stage. It throws if the campaign does not list that stage. */
  planOf<Plan>(stage: Judge<Plan>): Plan;
}

export interface JudgeContext {
  readonly mode: StageMode;
  /** The `judgeVersion` that the evidence was written under. */
  readonly version: number;
  /** Where the observations are stored. */
  readonly artifact: SealedFile;
  /** What an earlier stage found in the same mode. It throws if there is none. */
  resultOf<Plan, Observations>(stage: Judge<Plan, Observations>): StageResult<Plan, Observations>;
}

export interface ObserveContext extends StageContext, Pick<JudgeContext, "mode" | "resultOf"> {
  /** An empty folder for logs and raw output, sealed when the stage ends, however it ends. */
  readonly evidenceDir: string;

  /**
   * Await this just before the candidate is loaded, each time or only the first. In a run it spends the packet, so
   * first start whatever else could fail. It journals `candidate native import`, and throws in a rehearsal.
   */
  beforeCandidate(): Promise<void>;

  /** Journals actions, once each. Await it just before doing them. */
  performing(...actions: CampaignAction[]): Promise<void>;

  /** Journals a finished part (a card, a leg) so that a kill cannot lose it. It syncs the disk: keep it off timers. */
  keep(name: string, observation: JsonValue): Promise<void>;

  /** Checks the stage's cards and keeps the evidence. Unless they are idle it throws, and the campaign ends. */
  requireIdle(request?: Partial<Pick<IdleRequest, "windowMs" | "serverPids">>): Promise<void>;
}

export interface StageResult<Plan = unknown, Observations = unknown> {
  readonly plan: Plan;
  readonly observations: Observations;
  readonly judgement: Judgement;
}
