/** What long work says about itself. `done` and `total` are given when the work can be counted. */
export interface Progress {
  readonly task: string;
  readonly done?: number;
  readonly total?: number;
}

/** The options that all long work takes. */
export interface WorkOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}
