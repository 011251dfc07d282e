import type { Verdict } from "../gate.js";
import type { ChartSpec, ScatterSpec } from "./chart.js";

// Every string here is plain text. Only a renderer makes markup, so nothing that a user wrote can become any.

export type Cell =
  | string
  | { readonly verdict: Verdict; readonly mandatory: boolean }
  | { readonly code: string }
  /** One of Lanegate's own messages, which put commands and keys between backticks. */
  | { readonly message: string }
  | { readonly lines: readonly string[] }
  /** A number, already formatted. */
  | { readonly figure: string };

export interface Table {
  readonly kind: "table";
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
  /** Tables of gates have the same column widths all down the page. */
  readonly holdsGates?: boolean;
}

/** A figure that a reader takes in at a glance. */
export interface Highlight {
  readonly value: string;
  readonly meaning: string;
}

export type Block =
  | Table
  | { readonly kind: "heading"; readonly text: string; readonly verdict?: Verdict }
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "warnings"; readonly messages: readonly string[] }
  | { readonly kind: "highlights"; readonly highlights: readonly Highlight[] }
  | { readonly kind: "list"; readonly items: readonly string[] }
  | { readonly kind: "facts"; readonly facts: readonly (readonly [name: string, value: Cell])[] }
  | { readonly kind: "chart"; readonly chart: ChartSpec }
  | { readonly kind: "scatter"; readonly scatter: ScatterSpec }
  | { readonly kind: "folded"; readonly summary: string; readonly blocks: readonly Block[] }
  /** Bulk that Markdown leaves out, since GitHub takes 65,536 characters in a comment. */
  | { readonly kind: "page-only"; readonly blocks: readonly Block[] };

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
