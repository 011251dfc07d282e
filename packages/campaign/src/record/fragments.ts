import { checkValue, formatPath } from "@lanegate/core";
import { type CampaignRecord, campaignRecordFaults, campaignRecordSchema } from "@lanegate/schema";

/** Keys that a stage or a check fills in. */
export interface Fragment {
  readonly from: string;
  readonly key: string;
  readonly value: object;
}

/**
 * Merges fragments in order. One that would make the record invalid becomes a warning, since a slip in a stage's
 * wording must not leave a spent run without its record.
 */
export function withFragments(base: CampaignRecord, fragments: readonly Fragment[]): CampaignRecord {
  let record = campaignRecordSchema.parse(base);
  for (const { from, key, value } of fragments) {
    const checked = checkValue(campaignRecordSchema, { ...record, [key]: { ...Object(record[key]), ...value } });
    const [fault] = checked.faults ?? campaignRecordFaults(checked.value);
    if (fault !== undefined) {
      record.warnings.push(`${from} gave a \`${key}\` that was left out: ${formatPath(fault.path)} ${fault.message}`);
    } else if (checked.faults === undefined) {
      record = checked.value;
    }
  }
  return record;
}
