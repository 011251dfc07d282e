/** Colours have fixed roles, so that the control looks the same in every chart. */
export type Tone = "control" | "candidate" | "neutral" | "accent";

export interface Series {
  readonly name: string;
  readonly tone: Tone;
  /** One for each label; `null` where nothing was measured. */
  readonly values: readonly (number | null)[];
  /** Whiskers, one for each label. */
  readonly intervals?: readonly ({ readonly low: number; readonly high: number } | null)[];
  /** A dashed line, or a paler bar: a threshold, or the second leg of an arm. */
  readonly secondary?: boolean;
}

/** A chart as plain data. The page draws it; Markdown and a page without scripts show it as a table. */
export interface ChartSpec {
  readonly title: string;
  readonly form: "lines" | "bars" | "stacked-bars";
  readonly labelAxis: string;
  readonly valueAxis: string;
  readonly labels: readonly string[];
  readonly series: readonly Series[];
  /** A shaded range of values, such as the noise floor. Lines only. */
  readonly band?: { readonly name: string; readonly low: number; readonly high: number };
}

/** Named points on two axes of figures. */
export interface ScatterSpec {
  readonly title: string;
  readonly xAxis: string;
  readonly yAxis: string;
  readonly series: readonly {
    readonly name: string;
    readonly tone: Tone;
    readonly points: readonly { readonly x: number; readonly y: number; readonly label: string }[];
  }[];
}
