import type { Block, Highlight, Section } from "@lanegate/core";
import type { CorpusAudit, DetectionTable, LaneRecord } from "@lanegate/schema";
import { facts, folded, pageOnly, section, table, warnings } from "../document/blocks.js";
import { figure, formatNumber, formatValue, words } from "../document/format.js";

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
      ["Recipe", audit && recipeOf(audit)],
      ["Epochs", `${epochs}: ${before} before timing, ${after} after`],
      ["Size", `${formatNumber(fixture.bytes)} bytes`],
      ["Audit", fixture.analysis_status],
      ["Manifest", { code: fixture.manifest_sha256 }],
    ]),
    ...(audit?.detection ? detectionBlocks(audit.detection) : []),
    ...pageOnly(folded("Coverage", table(["Claim", "Holds"], coverage))),
  ]);
}

export function corpusHighlights(audit: CorpusAudit | null): Highlight[] {
  if (!audit?.detection) return [];
  const { caught, catchable } = tally(audit.detection);
  return [{ value: `${caught} of ${catchable}`, meaning: "known wrong kernels are caught by its corpus" }];
}

function recipeOf({ spec: { recipe, tokens, topk, hidden, dtype, seed } }: CorpusAudit): string {
  return `${recipe}, seed ${seed}: ${tokens} × ${topk} × ${hidden} (tokens, rows, columns) in ${dtype.toUpperCase()}`;
}

function tally({ wrong_kernels: kernels }: DetectionTable): { caught: number; catchable: number } {
  return {
    caught: kernels.filter(({ status }) => status === "caught").length,
    catchable: kernels.filter(({ status }) => status !== "equivalent").length,
  };
}

function detectionBlocks(detection: DetectionTable): Block[] {
  const { caught, catchable } = tally(detection);
  const text = `It catches ${caught} of ${catchable} known wrong kernels, both before and after timing.`;
  const rows = detection.wrong_kernels.map(({ description, status, pre_timing, post_timing }) => [
    description,
    words(status),
    figure(pre_timing),
    figure(post_timing),
  ]);
  return [
    ...(caught < catchable ? warnings([text]) : [{ kind: "text", text } as const]),
    ...folded(
      "Detection table: how many output values expose each wrong kernel",
      table(["Wrong kernel", "Status", "Before timing", "After timing"], rows),
    ),
  ];
}
