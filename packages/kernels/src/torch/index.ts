import type { Backend } from "../arms/backend.js";
import { torchCards } from "./cards.js";
import { prepareTorchArm } from "./prepare.js";
import { parseTarget } from "./target.js";

export const torchBackend: Backend = {
  claims: (arm) => arm.kernel.endsWith(".py") || parseTarget(arm.kernel) !== null,
  cards: torchCards,
  prepare: prepareTorchArm,
};
