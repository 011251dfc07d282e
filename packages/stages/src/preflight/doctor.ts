import type { Finding } from "@lanegate/campaign";
import type { WorkOptions } from "@lanegate/core";
import { discoverCards } from "@lanegate/preflight";
import { HOW_TO_GET } from "../doctor/how-to-get.js";

export async function observersAndCards({ signal }: WorkOptions): Promise<Finding[]> {
  const { observers, cards, failures } = await discoverCards({ signal });
  const known = [
    ["xpu-smi", HOW_TO_GET.xpuSmi],
    ["nvidia-smi", HOW_TO_GET.nvidiaSmi],
    ["amd-smi", HOW_TO_GET.amdSmi],
  ] as const;
  return [
    ...known.map(([name, howToGet]): Finding => {
      const observer = observers.find((each) => each.name === name);
      const detail = observer ? `${observer.path} ${observer.version ?? ""}`.trim() : howToGet;
      return { group: "observers", name, found: observer !== undefined, detail };
    }),
    ...cards.map(
      ({ id, name }): Finding => ({ group: "observers", name: "card", found: true, detail: `${name} at ${id}` }),
    ),
    ...failures.map(({ message }): Finding => ({ group: "observers", name: "cards", found: false, detail: message })),
  ];
}
