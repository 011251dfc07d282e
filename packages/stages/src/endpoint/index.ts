import { placeholderStage } from "../placeholder.js";

export const endpointStage = placeholderStage("endpoint");
