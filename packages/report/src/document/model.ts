import type { Verdict } from "@lanegate/schema";
import type { ChartSpec } from "./chart.js";

// Every string here is plain text. Only a renderer makes markup, so nothing that a user wrote can become any.

export type Cell =
  | string
  | { readonly verdict: Verdict }
  | { readonly code: string }
  /** A number, already formatted. */
  | { readonly figure: string };

export interface Table {
  readonly kind: "table";
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
}

export type Block =
  | Table
  | { readonly kind: "heading"; readonly text: string }
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "warning"; readonly text: string }
  | { readonly kind: "list"; readonly items: readonly string[] }
  | { readonly kind: "facts"; readonly facts: readonly (readonly [name: string, value: Cell])[] }
  | { readonly kind: "chart"; readonly chart: ChartSpec }
  | { readonly kind: "folded"; readonly summary: string; readonly blocks: readonly Block[] };

export interface Section {
  readonly title: string;
  readonly blocks: readonly Block[];
}

export interface Report {
  readonly title: string;
  readonly verdict: Verdict;
  readonly reason: string;
  /** What stands under the verdict, before the first heading. */
  readonly lead: readonly Block[];
  readonly sections: readonly Section[];
}
