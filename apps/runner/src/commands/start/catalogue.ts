/** A folder of `examples/`. */
export interface Example {
  readonly folder: string;
  /** Whether it runs llama-server on `demo.gguf`, which is generated beside it. */
  readonly serves?: boolean;
  /** What the demo must say before anyone reads much into it. */
  readonly caveat?: string;
}

export const DEMOS = {
  kernel: { folder: "sharded-gather" },
  serving: { folder: "serving", serves: true },
  full: {
    folder: "full",
    serves: true,
    caveat: "The kernel and the server change are separate examples: this llama-server does not run that kernel.",
  },
} satisfies Record<string, Example>;

export const TEMPLATES = {
  kernel: { folder: "own-kernel" },
  torch: { folder: "torch-gather" },
  kv: DEMOS.serving,
  record: { folder: "record", serves: true },
  full: DEMOS.full,
} satisfies Record<string, Example>;
