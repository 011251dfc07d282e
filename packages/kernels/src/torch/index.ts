import type { Backend, Card, LaneContext } from "../arms/backend.js";
import { namesSource } from "../arms/compiled/target.js";
import { ROLES } from "../roles.js";
import { QUIET, torchCards } from "./cards.js";
import { loaderOf } from "./loaders.js";
import { workerArgv } from "./python.js";
import { parseTarget } from "./target.js";

export const torchBackend: Backend = {
  claims: (arm) => arm.kernel.endsWith(".py") || namesSource(arm.kernel) || parseTarget(arm.kernel) !== null,
  cards(ids, given) {
    const context = withDevice(given);
    const { torch, threads, launcher, candidate } = context.section;
    const { cards: own } = loaderOf(candidate, context);
    const list = (): Promise<Card[]> => (own ?? torchCards)(ids, context);
    const key = JSON.stringify(["cards", ids, torch, threads, launcher, own && candidate.kernel]);
    return context.workshop?.keep(key, list, "always") ?? list();
  },
  prepare: (arm, card, signature, context) => loaderOf(arm, context).prepare(arm, card, signature, context),
  async identify(arm, card, signature, context) {
    const { identify, prepare } = loaderOf(arm, context);
    if (identify) return identify(arm, card, signature, context);
    const { identity, hashes } = await prepare(arm, card, signature, context);
    return { ...identity, hashes };
  },
  command(context) {
    const env = Object.fromEntries(Object.entries(QUIET).map(([name, value]) => [name, process.env[name] ?? value]));
    return { argv: workerArgv(context), env };
  },
};

/** `backend: cuda`, or an arm in CUDA, says where the tensors are. */
function withDevice(context: LaneContext): LaneContext {
  const { section } = context;
  const implied = [
    section.backend,
    ...ROLES.map((role) => loaderOf(section[role], context).device?.(section[role], context)),
  ];
  const device = section.torch?.device ?? implied.find((each) => each === "cpu" || each === "cuda");
  return { ...context, section: { ...section, torch: { ...section.torch, device } } };
}
