import type { CampaignEvidence } from "@lanegate/campaign";
import type { Block, Section } from "@lanegate/core";
import { publicFields } from "@lanegate/core";
import type { CampaignRecord } from "@lanegate/schema";
import { facts, folded, pageOnly, section, table } from "../document/blocks.js";
import { formatTime } from "../document/format.js";
import { stageTitle, storedCell } from "./lane.js";

export function identitiesSection({ record, plan, packetSha256, journalSha256 }: CampaignEvidence): Section[] {
  const sources = Object.entries(record.sources).map(
    ([name, { commit, clean }]) => [`Source ${name}`, { code: clean ? commit : `${commit} with changes` }] as const,
  );
  return section("Identities", [
    ...facts([
      ["Packet", packetSha256 === null ? "not frozen" : { code: packetSha256 }],
      ["Journal", { code: journalSha256 }],
      ...record.candidates.map(({ name, sha256 }) => [`Hash of ${name}`, { code: sha256 }] as const),
      ...sources,
      ...record.cards.map(({ id, name, uuid }) => [`Card ${id}`, uuid === null ? name : `${name}, ${uuid}`] as const),
      ["Lanegate", record.lanegate_version],
    ]),
    ...(plan === null ? [] : pageOnly(folded("Everything that the packet binds", boundBlocks(plan)))),
  ]);
}

// Each is bound by its hash, and shown as it was written in the section on servers.
const SERVER_WORD = /\b(?:control|candidate)\.(?:command|env)\b/;

/** The names are those of files and variables, so they stay as they are written. */
function boundBlocks(plan: NonNullable<CampaignEvidence["plan"]>): Block[] {
  return [{ stage: "Campaign", ...plan }, plan.idle_check, ...plan.stages].flatMap(({ stage, identities }) => {
    const bound = facts(
      Object.entries(publicFields(identities))
        .filter(([name]) => !SERVER_WORD.test(name))
        .map(([name, value]) => [name, value === null ? null : storedCell(value)]),
    );
    return bound.length === 0 ? [] : [{ kind: "heading", text: stageTitle(stage) }, ...bound];
  });
}

/** The user's own test and lint commands. In a run they are no longer gates, so only this shows them. */
export function checksSection({ checks }: CampaignRecord): Section[] {
  const rows = checks.map(({ name, command, exit_code, timed_out, tests_passed }) => {
    const passed = tests_passed === null ? "exited with 0" : `${tests_passed} passed`;
    return [
      name,
      command.includes("\n") ? { lines: command.split("\n") } : { code: command },
      timed_out ? "timed out" : exit_code === 0 ? passed : "failed",
    ];
  });
  return section("Checks", table(["Check", "Command", "Result"], rows));
}

export function attemptsSection(record: CampaignRecord): Section[] {
  const attempts = [
    ...record.earlier_attempts.map(({ at, kind, outcome }) => [at, kind, outcome ?? "its outcome was not recorded"]),
    ...record.smoke_starts.map(({ at, stage }) => [at, "start in prepare", `started once in ${stage}, untimed`]),
    ...record.unspent_runs.map(({ at, headline }) => [at, "unspent run", headline]),
  ].sort(([a = ""], [b = ""]) => a.localeCompare(b));
  const none = "None: the ledger holds no earlier run, benchmark or tuning of this candidate.";
  return section("Earlier attempts", [
    ...(attempts.length === 0 && record.candidates.length > 0 ? [{ kind: "text", text: none } as const] : []),
    ...table(
      ["When", "What", "Outcome"],
      attempts.map(([at = "", ...rest]) => [formatTime(at), ...rest]),
    ),
  ]);
}
