import { hostname } from "node:os";
import { join } from "node:path";
import { bootId, pciAddressOf, sha256, takeLock, userDir, uuidDigitsOf } from "@lanegate/host";
import type { CampaignCard } from "@lanegate/schema";
import { CampaignError } from "../errors.js";

/** Where a lock that all of a user's campaigns share is kept. */
export function userLock(name: string): string {
  return join(userDir("state"), "locks", encodeURIComponent(name));
}

/** Does `work` while no other campaign of this user has any of the cards. */
export async function withCards<Result>(cards: readonly CampaignCard[], work: () => Promise<Result>): Promise<Result> {
  const byKey = new Map(cards.flatMap((card) => keysOf(card).map((key) => [key, card] as const)));
  const releases: (() => Promise<void>)[] = [];
  try {
    // In one order for everybody, so that of two campaigns with the same cards one gets them all.
    for (const key of [...byKey.keys()].sort()) {
      const lock = await takeLock(userLock(`card-${hostKey()}-${key}`), "long");
      if (lock.release === undefined) {
        const message = `card ${byKey.get(key)?.id} is in use by another campaign (process ${lock.pid})`;
        throw new CampaignError("card_in_use", message);
      }
      releases.push(lock.release);
    }
    return await work();
  } finally {
    for (const release of releases) await release();
  }
}

function keysOf({ id, pci_address: address, uuid }: CampaignCard): string[] {
  const keys = [pciAddressOf(address), uuidDigitsOf(uuid)].filter((key) => key !== null);
  return keys.length > 0 ? keys : [id.toLowerCase()];
}

/** The nodes of a cluster share a home, and have the same PCI addresses. */
function hostKey(): string {
  return sha256(bootId() ?? hostname()).slice(0, 8);
}
