import type { CampaignCard } from "@lanegate/schema";
import { expect, it, onTestFinished, vi } from "vitest";
import { scratchDir } from "#testing/scratch";
import { withCards } from "./cards.js";

it.each<[Partial<CampaignCard>, Partial<CampaignCard>]>([
  [{ pci_address: "00000000:3B:00.0" }, { pci_address: "0000:3b:00.0" }],
  [{ pci_address: "3b:00.0" }, { pci_address: "0000:3b:00.0", uuid: "1" }],
  [{ uuid: "MIG-AB121111-2222-3333-4444-555555555555" }, { uuid: "ab121111222233334444555555555555" }],
  [{ id: "cpu" }, { id: "cpu" }],
])("takes %j and %j for one card", async (one, other) => {
  vi.stubEnv("XDG_STATE_HOME", scratchDir());
  onTestFinished(() => void vi.unstubAllEnvs());
  const card = (id: string, rest: object): CampaignCard[] => [
    { id, kind: "other", name: "", pci_address: null, uuid: null, ...rest },
  ];
  const both = withCards(card("a", one), () => withCards(card("b", other), async () => {}));
  await expect(both).rejects.toMatchObject({ code: "card_in_use" });
});
