import { median } from "@lanegate/core/stats";
import { bytesMoved } from "./cases.js";
import type { ArmResult, CaseResult } from "./measure.js";

type Cell = string | number;

export const isTuned = ({ name }: ArmResult): boolean => name === "tuned";
export const isTorch = ({ name }: ArmResult): boolean => name.startsWith("torch.compile");
export const isTriton = ({ name }: ArmResult): boolean => name === "triton";
const isPeer = (arm: ArmResult): boolean => isTorch(arm) || isTriton(arm);

/** The best median among the arms that match, in microseconds per cycle. `dependent` allows dependent launch. */
export function bestUs({ arms }: CaseResult, matches: (arm: ArmResult) => boolean, dependent: boolean): number {
  return Math.min(
    ...arms.filter((arm) => matches(arm) && (dependent || !arm.dependent)).map((arm) => median(arm.cycleUs)),
  );
}

/** How many times as fast as the best peer, with dependent launch for all arms or for none. */
function leadOverPeers(result: CaseResult, dependent: boolean): number {
  return bestUs(result, isPeer, dependent) / bestUs(result, isTuned, dependent);
}

const times = (ratio: number): string => `${ratio.toFixed(2)}x`;
const percent = (share: number): string => `${(100 * share).toFixed(0)}%`;
const gigabytes = (bytesPerSecond: number): string => (bytesPerSecond / 1e9).toFixed(0);

function table(head: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const text = (cell: Cell): string =>
    typeof cell === "string" ? cell : Number.isFinite(cell) ? cell.toFixed(cell < 10 ? 2 : 1) : "";
  const lines = [head, head.map(() => "---"), ...rows].map((row) => `| ${row.map(text).join(" | ")} |`);
  return lines.join("\n");
}

function lagunaTable(results: readonly CaseResult[]): string {
  const named = (name: string) => (arm: ArmResult) => arm.name === name;
  const bySum = (arm: ArmResult): boolean => arm.name.startsWith("torch.compile by_sum");
  const us =
    (matches: (arm: ArmResult) => boolean, dependent = false) =>
    (result: CaseResult) =>
      bestUs(result, matches, dependent);
  type Time = (result: CaseResult) => number;
  const both = (over: Time, under: Time, plainOver: Time, plainUnder: Time) => (result: CaseResult) =>
    `**${times(over(result) / under(result))}** (${times(plainOver(result) / plainUnder(result))})`;
  const [tuned, plain, floor] = [us(isTuned, true), us(isTuned), us(named("floor"))];
  const rows: Record<string, (result: CaseResult) => Cell> = {
    "Empty kernel (the launch floor)": floor,
    "A kernel that only waits for the one before it": us(named("floor waits"), true),
    "One that also moves the same bytes, with no arithmetic": us(named("floor moves"), true),
    "`control`, `finalize`": us((arm) => arm.name === "control" || arm.name === "finalize"),
    "`sharded`": us(named("sharded")),
    "`torch.compile`, multiply and sum": us(bySum),
    "`torch.compile`, slots unrolled": us((arm) => isTorch(arm) && !bySum(arm)),
    "`torch.compile`, dependent launch": us((arm) => isTorch(arm) && arm.dependent, true),
    Triton: us(isTriton),
    "Triton, dependent launch": us((arm) => isTriton(arm) && arm.dependent, true),
    "`tuned`, `dependent: 0`": plain,
    "**`tuned`**": tuned,
    "`tuned`, from its fastest round to its slowest": ({ arms }) => {
      const rounds = arms.find(isTuned)?.cycleUs ?? [];
      return `${Math.min(...rounds).toFixed(1)} to ${Math.max(...rounds).toFixed(1)}`;
    },
    "`tuned` against `torch.compile`, multiply and sum": both(us(bySum), tuned, us(bySum), plain),
    "`tuned` against `torch.compile`, the faster form": both(us(isTorch), tuned, us(isTorch), plain),
    "`tuned` against any peer, dependent launch allowed alike": both(us(isPeer, true), tuned, us(isPeer), plain),
    "`tuned` over the floor": both(tuned, floor, plain, floor),
  };
  const body = Object.entries(rows)
    .map(([name, cell]) => [name, ...results.map(cell)])
    .filter(([, first]) => first !== Number.POSITIVE_INFINITY);
  return table(["Microseconds per cycle", ...results.map((result) => result.case.name)], body);
}

function shapesTable(results: readonly CaseResult[]): string {
  const head = ["Shape", "Tokens x topk x hidden", "Map", "`torch.compile`", "Triton", "`tuned`", "Lead"];
  const rows = results.map((result) => {
    const { name, tokens, topk, hidden, map, calls } = result.case;
    const perCall = (matches: (arm: ArmResult) => boolean, dependent: boolean): number =>
      bestUs(result, matches, dependent) / calls;
    const { read, written } = bytesMoved(result.case);
    const share = (1e6 * (read + written)) / perCall(isTuned, true) / result.bandwidth.copyBytesPerSecond;
    const mode = (dependent: boolean): Cell[] => [
      perCall(isTriton, dependent),
      perCall(isTuned, dependent),
      times(leadOverPeers(result, dependent)),
    ];
    return [
      name,
      `${tokens} x ${topk} x ${hidden}`,
      map,
      perCall(isTorch, false),
      ...mode(false),
      ...mode(true),
      tokens >= 1024 ? `${percent(share)} of ${gigabytes(result.bandwidth.copyBytesPerSecond)} GB/s` : "",
    ];
  });
  return table([...head, "Triton, dependent", "`tuned`, dependent", "Lead", "Of copy bandwidth"], rows);
}

function cpuTable(results: readonly CaseResult[]): string {
  const rows = results.map((result) => {
    const { tokens, threads, calls } = result.case;
    const perCall = (name: string): number => bestUs(result, (arm) => arm.name.startsWith(name), false) / calls;
    const peak = result.bandwidth.readBytesPerSecond;
    // The peak is the best of seven passes, so it is set against the best of seven rounds.
    const fastestUs = Math.min(...result.arms.filter(isTuned).flatMap((arm) => arm.cycleUs));
    const share = (1e6 * bytesMoved(result.case).read * calls) / fastestUs / peak;
    const arms = ["control", "sharded", "torch.compile", "tuned"].map(perCall);
    return [
      `${tokens}`,
      `${threads}`,
      ...arms,
      times(leadOverPeers(result, false)),
      tokens >= 1024 ? `${percent(share)} of ${gigabytes(peak)} GB/s` : "",
    ];
  });
  return table(
    ["Tokens", "Threads", "`control`", "`sharded`", "`torch.compile`", "`tuned`", "Lead", "Of read bandwidth"],
    rows,
  );
}

/** One Markdown table for each group that was measured, with its hardware. */
export function formatTables(results: readonly CaseResult[]): [group: string, text: string][] {
  return Object.entries({ laguna: lagunaTable, shapes: shapesTable, cpu: cpuTable }).flatMap(([group, format]) => {
    const own = results.filter((result) => result.case.group === group);
    const hardware = [...new Set(own.map((result) => result.hardware))].join("; ");
    return own.length > 0 ? [[group, `${hardware}:\n\n${format(own)}`]] : [];
  });
}
