import { counted, type Gate, LanegateError, publicFields } from "@lanegate/core";
import type { Provenance } from "@lanegate/localmaxxing";
import type { DecodeWorkload } from "@lanegate/schema";

export function refusal(message: string): LanegateError {
  return new LanegateError("refused", "no_record", `there is no record to build: ${message}`);
}

export function describeSuite({ prompts, max_tokens }: DecodeWorkload, formula: Provenance["formula"]): string {
  const average = formula === "official" ? "the median prompt" : "the median of the prompt classes' medians";
  return `${counted(prompts.length, "prompt")}, each once, greedy, up to ${max_tokens} tokens; ${average}.`;
}

export function provesCold(gates: readonly Gate[]): boolean {
  return gates.some(({ id, verdict }) => id === "cold" && verdict === "pass");
}

export function describeCache(isProved: boolean): string {
  return isProved ? "" : "It was not proved that no cached token was reused.";
}

export function describeRequest({ request }: DecodeWorkload): string {
  return Object.keys(request).length > 0 ? `Each request also had ${JSON.stringify(publicFields(request))}.` : "";
}
