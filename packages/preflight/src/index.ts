export { type DiscoveredCard, findCard, selectCards } from "./card-names.js";
export { type DrmClient, parseFdinfo } from "./host/fdinfo.js";
export type { ExpectedServer } from "./host/server.js";
export type { CardState, Occupant, OccupantRole } from "./judge/card.js";
export type { CardVerdict } from "./judge/card-verdict.js";
export { judgePreflight, type PreflightJudgement } from "./judge/judge.js";
export { observePreflight, type PreflightRequest } from "./observe.js";
export { type CardDiscovery, type DiscoveryOptions, discoverCards } from "./observers/installed.js";
export { planPreflight } from "./plan.js";
