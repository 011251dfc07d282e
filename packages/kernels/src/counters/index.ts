export { judgePhaseB } from "./judge/conclude.js";
export { planPhaseB } from "./lane.js";
export { observePhaseB, type PhaseBOptions } from "./observe.js";
export { identifyProfilers } from "./profilers/find.js";
