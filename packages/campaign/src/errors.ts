import { type ErrorKind, LanegateError } from "@lanegate/core";

const KINDS = {
  not_a_work_directory: "input",
  damaged_evidence: "input",
  newer_format: "input",
  bad_source_tree: "input",
  bad_option: "input",
  not_rehearsed: "refused",
  not_frozen: "refused",
  drift: "refused",
  packet_spent: "refused",
  replacement_forbidden: "refused",
  work_directory_in_use: "refused",
  card_in_use: "refused",
  not_intact: "refused",
  cards_not_idle: "unavailable",
  ledger_in_use: "unavailable",
  ledger_unwritable: "unavailable",
  disk_full: "unavailable",
} as const satisfies Record<string, ErrorKind>;

export type CampaignErrorCode = keyof typeof KINDS;

export class CampaignError extends LanegateError<CampaignErrorCode> {
  override readonly name = "CampaignError";

  constructor(code: CampaignErrorCode, message: string, options?: ErrorOptions) {
    super(KINDS[code], code, message, options);
  }
}
