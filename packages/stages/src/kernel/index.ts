import { placeholderStage } from "../placeholder.js";

export const kernelStage = placeholderStage("kernel");
