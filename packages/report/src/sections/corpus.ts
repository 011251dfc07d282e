import type { CorpusAudit, DetectionTable, LaneRecord } from "@lanegate/schema";
import { facts, folded, section, table } from "../document/blocks.js";
import { figure, formatNumber, formatValue, words } from "../document/format.js";
import type { Block, Section } from "../document/model.js";

/** The corpus, and where it was audited here, the wrong kernels that it catches. */
export function corpusSection(fixture: LaneRecord["fixture"], audit?: CorpusAudit | null): Section[] {
  if (fixture === undefined) return [];
  const { epochs, pre_timing_epochs: before, post_timing_epochs: after } = fixture;
  const coverage = Object.entries(fixture.coverage).map(([claim, holds]) => {
    const unprovable = audit?.unprovable.find((each) => each.claim === claim);
    return [words(claim), unprovable?.reason ?? formatValue(holds)];
  });
  return section("Corpus", [
    ...facts([
      ["Recipe", audit && formatValue(audit.spec)],
      ["Epochs", `${epochs}: ${before} before timing, ${after} after`],
      ["Size", `${formatNumber(fixture.bytes)} bytes`],
      ["Audit", fixture.analysis_status],
      ["Manifest", { code: fixture.manifest_sha256 }],
    ]),
    ...(audit?.detection ? detectionBlocks(audit.detection) : []),
    ...folded("Coverage", table(["Claim", "Holds"], coverage)),
  ]);
}

function detectionBlocks({ wrong_kernels: kernels }: DetectionTable): Block[] {
  const catchable = kernels.filter(({ status }) => status !== "equivalent");
  const missed = catchable.filter(({ status }) => status !== "caught");
  const text = `It catches ${catchable.length - missed.length} of ${catchable.length} known wrong kernels, both before and after timing.`;
  const rows = kernels.map(({ description, status, pre_timing, post_timing }) => [
    description,
    words(status),
    figure(pre_timing),
    figure(post_timing),
  ]);
  return [
    { kind: missed.length > 0 ? "warning" : "text", text },
    ...folded(
      "Detection table: outputs that expose each",
      table(["Wrong kernel", "Status", "Before timing", "After"], rows),
    ),
  ];
}
