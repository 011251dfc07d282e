export { gather, gatherFinalize, scaleAdd } from "./operations.js";
export type { BindingOptions, GatherArguments, GatherFinalizeArguments, ScaleAddArguments } from "./types.js";
