/** The headings of `lanegate doctor`, in their order. */
export const FINDING_GROUPS = ["devices", "compilers", "observers", "profilers", "servers"] as const;

/** One line of `lanegate doctor`. */
export interface Finding {
  readonly group: (typeof FINDING_GROUPS)[number];
  readonly name: string;
  readonly found: boolean;
  /** What was found, or how to get it. */
  readonly detail: string;
}
