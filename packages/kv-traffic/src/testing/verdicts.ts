import type { Gate } from "@lanegate/core";

export function verdictsOf({ gates }: { gates: readonly Gate[] }): Record<string, string> {
  return Object.fromEntries(gates.map(({ id, verdict }) => [id, verdict]));
}

export function gateIn({ gates }: { gates: readonly Gate[] }, id: string): Gate {
  return gates.find((gate) => gate.id === id) as Gate;
}
