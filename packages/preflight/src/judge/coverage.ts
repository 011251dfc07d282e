import type { Gate } from "@lanegate/core";
import type { PreflightObservations } from "@lanegate/schema";

// Starting CUDA or Level Zero leaves up to several hundred MiB on every visible card, used or not.
const MERE_CONTEXT_BYTES = 2 ** 30;

/** A gate that is unknown if there is, or may be, a card in use that nobody watches. Otherwise there is none. */
export function coverageGates(observations: PreflightObservations): Gate[] {
  const reason = observations.discovery_failure?.message ?? unwatchedServer(observations);
  if (reason === null) return [];
  return [{ id: "cards", verdict: "unknown", mandatory: true, observed: null, threshold: null, reason }];
}

function unwatchedServer({ cards, cards_guessed, server, looks }: PreflightObservations): string | null {
  const held = looks.flatMap((look) => look.server_elsewhere).find((it) => it.memory_bytes > MERE_CONTEXT_BYTES);
  if (held) return `the server also uses card ${held.id}, which is not among the devices`;
  if (cards.length > 0 || !cards_guessed || !server?.local || server.uses_gpu === false) return null;
  return `the server ${server.uses_gpu ? "has opened" : "may have opened"} a card, and none is watched`;
}
