import type { Block, Cell, Section } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import type { CounterLeg, CounterObservations } from "@lanegate/schema";
import { firstCardOpen, section, table, warnings } from "../document/blocks.js";
import { figure } from "../document/format.js";

/** What the driver and the profiler saw in each leg, under the profiler's own names. */
export function countersSection({ legs }: CounterObservations): Section[] {
  const cards = [...new Set(legs.map(({ card }) => card))];
  const legsOn = (card: string): CounterLeg[] => legs.filter((leg) => leg.card === card);
  return section("Counters", firstCardOpen(cards.map((card) => [card, cardBlocks(card, legsOn(card))])));
}

function cardBlocks(card: string, legs: readonly CounterLeg[]): Block[] {
  const row = (name: Cell, valueIn: (leg: CounterLeg) => number | null | undefined): Cell[][] =>
    legs.some((leg) => typeof valueIn(leg) === "number") ? [[name, ...legs.map((leg) => figure(valueIn(leg)))]] : [];
  const names = new Set(legs.flatMap(({ samples }) => (samples ?? []).flatMap(({ values }) => Object.keys(values))));
  const problems = new Set(legs.flatMap(({ problem }) => problem ?? []));
  const rows = [
    ...row("calls", ({ calls }) => calls),
    ...row("launches", ({ driver }) => driver && sum(driver.map(({ count }) => count))),
    ...row("groups", (leg) => largest(leg, "groups")),
    ...row("items in a group", (leg) => largest(leg, "items")),
    ...row("registers", (leg) => largest(leg, "registers")),
    ...row("spilled bytes", (leg) => largest(leg, "spill_bytes")),
    ...[...names].flatMap((name) => row({ code: name }, (leg) => mean(leg, name))),
  ];
  const meaning = names.size > 0 ? " A profiler's counter is the mean of its samples." : "";
  return [
    { kind: "text", text: `Card ${card}. A is the control, and B the candidate.${meaning}` },
    ...table(["Counter", ...legs.map(({ leg }) => leg)], rows),
    ...warnings([...problems]),
  ];
}

function largest(
  { driver, samples }: CounterLeg,
  key: "groups" | "items" | "registers" | "spill_bytes",
): number | null {
  const launches = driver ?? samples?.flatMap(({ launch }) => launch ?? []) ?? [];
  const values = launches.flatMap((launch) => launch[key] ?? []);
  return values.length > 0 ? values.reduce((a, b) => Math.max(a, b)) : null;
}

function mean({ samples }: CounterLeg, name: string): number | null {
  const values = (samples ?? []).flatMap((sample) => sample.values[name] ?? []);
  return values.length > 0 ? sum(values) / values.length : null;
}
