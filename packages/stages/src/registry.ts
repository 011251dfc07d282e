import { CampaignError, type Harness, type Stage } from "@lanegate/campaign";
import { argument, checkArguments } from "@lanegate/core";
import manifest from "../package.json" with { type: "json" };
import { compareStage } from "./compare/index.js";
import { countersStage } from "./counters/index.js";
import { endpointStage } from "./endpoint/index.js";
import { kernelStage } from "./kernel/stage.js";
import { kvStage } from "./kv/index.js";
import { idleCheck } from "./preflight/index.js";

/** A stage with any section. TypeScript relates two of those only member by member, which this form makes it do. */
type AnyStage = { [Member in keyof Stage]: Stage[Member] };

/** In the order in which a campaign runs those that it lists. */
const BUILT_IN: readonly AnyStage[] = [kernelStage, countersStage, endpointStage, compareStage, kvStage];

export interface StageOptions {
  /** Stages of your own. They run after the built-in ones, in this order. */
  readonly stages?: readonly AnyStage[];
}

export function harnessOf(options: StageOptions = {}): Harness {
  checkArguments("harnessOf", { options: [argument.object, options] });
  const { stages: own = [] } = options;
  if (!Array.isArray(own)) refuse("`stages` must be a list of stages");
  const stages = [...BUILT_IN, ...own];
  const names = [idleCheck, ...stages].map((stage) => stage?.name);
  for (const [at, stage] of stages.entries()) {
    const lacking = PARTS.filter((part) => stage?.[part] === undefined);
    if (lacking.length > 0) refuse(`the stage ${stage?.name ?? "given"} has no ${lacking.join(", ")}`);
    if (names.indexOf(stage.name) <= at) refuse(`there is a stage named \`${stage.name}\` already`);
  }
  return { stages, idleCheck, version: manifest.version };
}

const PARTS = [
  "name",
  "judgeVersion",
  "sectionSchema",
  "planSchema",
  "observationsSchema",
  "plan",
  "identify",
  "observe",
  "judge",
] as const;

function refuse(message: string): never {
  throw new CampaignError("bad_option", message);
}
