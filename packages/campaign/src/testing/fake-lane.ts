import { randomUUID } from "node:crypto";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDir } from "#testing/scratch";
import { type CampaignOptions, campaignStatus, freeze, type PrepareOptions, prepare, run, verify } from "../index.js";
import { type Behaviour, fakeHarness } from "./fake-stages.js";

const CAMPAIGN = "lane: a fake lane\nkernel: { candidate: sharded }\ncounters:\n";

/** A campaign of fake stages in a folder of its own. Its candidate is new to the ledger unless one is given. */
export function fakeLane({ yaml = "", candidate = randomUUID() }: { yaml?: string; candidate?: string } = {}) {
  const home = scratchDir();
  const file = join(home, "campaign.yaml");
  const dir = join(home, "campaign.lanegate");
  const lane = {
    home,
    file,
    dir,
    write: (name: string, text: string) => writeFileSync(join(home, name), text),
    behave: (behaviour: Behaviour) => lane.write("behaviour.json", JSON.stringify(behaviour)),
    /** The mode of each load of the candidate. */
    loads: () =>
      existsSync(join(home, "loads.log")) ? readFileSync(join(home, "loads.log"), "utf8").split("\n").slice(0, -1) : [],
    prepare: (options?: PrepareOptions) => prepare(file, fakeHarness, options),
    freeze: (options?: CampaignOptions) => freeze(file, fakeHarness, options),
    run: (options?: CampaignOptions) => run(file, fakeHarness, options),
    status: () => campaignStatus(dir),
    verify: (expect?: string) => verify(dir, fakeHarness, { expect }),
    async frozen(behaviour: Behaviour = {}) {
      await lane.prepare();
      await lane.freeze();
      lane.behave(behaviour);
      return lane;
    },
    /** Rewrites a file of the work directory, read-only or not. */
    edit(path: string, change: (text: string) => string) {
      chmodSync(join(dir, path), 0o644);
      writeFileSync(join(dir, path), change(readFileSync(join(dir, path), "utf8")));
    },
  };
  lane.write("campaign.yaml", CAMPAIGN + yaml);
  lane.write("candidate.txt", candidate);
  lane.behave({});
  return lane;
}

export type FakeLane = ReturnType<typeof fakeLane>;
