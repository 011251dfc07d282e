import { placeholderStage } from "../placeholder.js";

export const countersStage = placeholderStage("counters");
