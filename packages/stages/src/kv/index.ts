import { placeholderStage } from "../placeholder.js";

export const kvStage = placeholderStage("kv");
