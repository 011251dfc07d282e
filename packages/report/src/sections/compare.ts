import { type Block, type Cell, counted, grouped, type Highlight, type Section } from "@lanegate/core";
import { type CompareFigures, type ComparePlan, changeRows } from "@lanegate/endpoint";
import { facts, folded, section, table } from "../document/blocks.js";
import { formatNumber } from "../document/format.js";
import { curves } from "./curves.js";
import { serversSection } from "./servers.js";

type Quality = NonNullable<CompareFigures["quality"]>;

const MOST_HIGHLIGHTS = 3;
const OPEN_DIVERGENCES = 3;

export function compareHighlights({ changes, quality }: CompareFigures): Highlight[] {
  const tables = changeRows(changes.filter(({ answer }) => answer === "faster" || answer === "better"));
  const gains = tables.flatMap(({ load, rows }) =>
    rows.map(({ change, title }) => ({ value: change, meaning: `${title.replace(/,.*/, "")} (${load})` })),
  );
  return [...gains.slice(0, MOST_HIGHLIGHTS), ...(quality ? [{ value: quality.level, meaning: "quality" }] : [])];
}

/** A `record.json` alone has the figures, and no plan. */
export function compareSections(figures: CompareFigures, plan: ComparePlan | undefined): Section[] {
  const servers = { control: plan?.control.server, candidate: plan?.candidate.server };
  return [
    ...serversSection(servers, figures.builds, figures.differences),
    ...section("Curves", curves(figures.changes)),
    ...section("Speed", speedBlocks(figures)),
    ...section("Quality", figures.quality ? qualityBlocks(figures.quality) : []),
  ];
}

function speedBlocks({ changes, rounds, margin_pct }: CompareFigures): Block[] {
  const tables = changeRows(changes).flatMap(({ load, rows }): Block[] => [
    { kind: "heading", text: load },
    ...table(
      ["Figure", "Control", "Candidate", "Change", "98% interval", "Answer"],
      rows.map(({ title, control, candidate, change, interval, answer }) => [
        title,
        ...[control, candidate, change, interval].map((figure) => ({ figure })),
        answer,
      ]),
    ),
  ]);
  const text = `${counted(rounds, "paired round")}. "No worse" means within ${margin_pct}%. The intervals allow for stopping early.`;
  return tables.length > 0 ? [{ kind: "text", text }, ...tables] : [];
}

function qualityBlocks({ level, depth, short, deep, answers, divergences, expected }: Quality): Block[] {
  const estimate = ({ value, low, high }: NonNullable<typeof short>["kl"], scale: number): Cell => ({
    figure: `${formatNumber(scale * value)} (${formatNumber(scale * low)} to ${formatNumber(scale * high)})`,
  });
  const drifts = [
    ["Short prompts", short],
    [`At depth ${grouped(depth)}`, deep],
  ] as const;
  const said = (right: boolean | null): string => (right === null ? "not asked" : right ? "right" : "wrong");
  const texts = divergences.map(({ id, deep: isDeep, shared, control, candidate }) => [
    isDeep ? `${id}, at depth` : id,
    ...[shared, control, candidate].map((text) => ({ lines: text.split("\n") })),
  ]);
  const columns = ["Prompt", "Both wrote", "Then the control", "Then the candidate"];
  return [
    ...facts([
      ["Strictest level met", level],
      ["Answers that differ", `${divergences.length} of ${answers}`],
    ]),
    ...table(
      ["Where", "Tokens", "KL divergence, nats (95% interval)", "Top-1 agreement, % (95% interval)"],
      drifts.flatMap(([where, drift]) =>
        drift ? [[where, { figure: grouped(drift.steps) }, estimate(drift.kl, 1), estimate(drift.top1, 100)]] : [],
      ),
    ),
    ...table(columns, texts.slice(0, OPEN_DIVERGENCES)),
    ...folded("The other answers that differ", table(columns, texts.slice(OPEN_DIVERGENCES))),
    ...folded(
      "Recall and expected answers",
      table(
        ["Prompt", "Control", "Candidate"],
        expected.map(({ id, control, candidate }) => [id, said(control), said(candidate)]),
      ),
    ),
  ];
}
