import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bootId } from "@lanegate/host";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { started, writeJournal } from "../testing/journals.js";
import { campaignStatus } from "./status.js";

describe("status of a step that never ended", () => {
  it("tells a reboot from a kill", async () => {
    const causeAfter = async (boot: string | null) => {
      const dir = scratchDir();
      await writeJournal(dir, started("prepare", boot));
      return (await campaignStatus(dir)).record.root_cause?.classification;
    };
    expect(await causeAfter(bootId())).toBe("coordinator_killed");
    expect(await causeAfter("an earlier boot")).toBe("power_loss_or_reboot");
  });

  it("classifies a directory that it cannot write to, and says so", async () => {
    const dir = scratchDir();
    await writeJournal(dir, started("prepare", bootId()));
    writeFileSync(join(dir, ".lock"), "a file in the folder's place stops even root");
    const { record } = await campaignStatus(dir);
    expect(record).toMatchObject({
      status: "stage0_aborted",
      warnings: [expect.stringMatching(/could not be written/)],
    });
    expect(existsSync(join(dir, "record.json"))).toBe(false);
  });
});
