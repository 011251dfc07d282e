import { placeholderIdleCheck } from "../placeholder.js";

export const idleCheck = placeholderIdleCheck;
