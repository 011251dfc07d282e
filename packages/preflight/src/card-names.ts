import { argument, checkArguments, LanegateError } from "@lanegate/core";
import { pciAddressOf, uuidDigitsOf } from "@lanegate/host";
import type { CampaignCard } from "@lanegate/schema";

/** A card as its vendor's tool lists it. It is a `CampaignCard` with more facts. */
export interface DiscoveredCard extends CampaignCard {
  /** An AMD card is `other`. */
  readonly kind: "intel" | "nvidia" | "other";
  /** The observer's index. Other programs may number the cards differently. */
  readonly index: number;
  readonly memory_bytes: number | null;
  readonly driver_version: string | null;
}

/** The listed card that has this UUID or PCI address. */
export function findCard<Listed extends DiscoveredCard>(
  wanted: CampaignCard,
  listed: readonly Listed[],
): Listed | undefined {
  checkArguments("findCard", {
    wanted: [argument.object, wanted],
    listed: [argument.listOf(argument.having("id")), listed],
  });
  const [uuid, address] = [uuidDigitsOf(wanted.uuid), pciAddressOf(wanted.pci_address)];
  // xpu-smi prints a UUID's bytes in the opposite order to Level Zero and PyTorch.
  const reversed = uuid?.match(/../g)?.reverse().join("");
  const sameUuid = listed.filter((card) => {
    const digits = uuidDigitsOf(card.uuid);
    return digits !== null && (digits === uuid || (card.kind === "intel" && digits === reversed));
  });
  if (sameUuid.length === 1) return sameUuid[0];
  return address === null ? undefined : listed.find((card) => card.pci_address === address);
}

export function asCampaignCard({ id, kind, name, pci_address, uuid }: CampaignCard): CampaignCard {
  return { id, kind, name, pci_address, uuid };
}

function isIntegrated({ kind, pci_address }: DiscoveredCard): boolean {
  return kind === "intel" && pci_address === "0000:00:02.0";
}

/** The number that programs know a card by. xpu-smi counts an integrated GPU first, and Intel's runtime last. */
function numberOf(card: DiscoveredCard, listed: readonly DiscoveredCard[]): number {
  const integrated = listed.find(isIntegrated);
  if (card.kind !== "intel" || !integrated || process.env.ZE_ENABLE_PCI_ID_DEVICE_ORDER === "1") return card.index;
  if (card === integrated) return listed.filter(({ kind }) => kind === "intel").length - 1;
  return card.index > integrated.index ? card.index - 1 : card.index;
}

/**
 * The cards that a user named, by PCI address, UUID or number; `cpu` names none. One that is not listed
 * is kept, and will be judged unknown. Without names it is every card but an integrated one beside discrete ones.
 */
export function selectCards(listed: readonly DiscoveredCard[], names?: readonly string[]): CampaignCard[] {
  checkArguments("selectCards", {
    listed: [argument.listOf(argument.having("id")), listed],
    names: [argument.words.optional(), names],
  });
  if (names === undefined) {
    const discrete = listed.filter((card) => !isIntegrated(card));
    return (discrete.length > 0 ? discrete : listed).map(asCampaignCard);
  }
  const cards = names.filter((name) => name !== "cpu").map((name) => selectCard(name, listed));
  return [...new Map(cards.map((card) => [card.id, asCampaignCard(card)])).values()];
}

function selectCard(name: string, listed: readonly DiscoveredCard[]): CampaignCard {
  const [pci_address, uuid] = [pciAddressOf(name), uuidDigitsOf(name) && name];
  const wanted: CampaignCard = { id: pci_address ?? name, kind: "other", name: "unlisted card", pci_address, uuid };
  if (pci_address !== null || uuid !== null) return findCard(wanted, listed) ?? wanted;

  const matches = /^\d+$/.test(name) ? listed.filter((card) => numberOf(card, listed) === Number(name)) : null;
  if (matches?.length === 1 || (matches && listed.length === 0)) return matches[0] ?? wanted;
  const known = listed.map((card) => `${numberOf(card, listed)} = ${card.id} (${card.name})`).join(", ");
  const why = matches === null ? "is no index, PCI address or UUID" : `names ${matches.length} cards`;
  throw new LanegateError("input", "unknown_card", `the device \`${name}\` ${why}${known && `; there are ${known}`}`);
}
