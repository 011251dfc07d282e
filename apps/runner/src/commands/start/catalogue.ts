import type { DemoModelOptions } from "@lanegate/stages";

/** A folder of `examples/`. */
export interface Example {
  readonly folder: string;
  /** The files that it serves with llama-server. They are generated beside it. */
  readonly models?: Readonly<Record<string, DemoModelOptions>>;
  /** What the demo must say before anyone reads much into it. */
  readonly caveat?: string;
  /** A subtly wrong kernel in the folder, which the demo then shows being caught. */
  readonly wrongKernel?: string;
  /** Whether it ends with a LocalMaxxing submission, built and checked but not sent. */
  readonly setsRecord?: boolean;
}

// The same tokens at two speeds.
const MODEL_PAIR = { "control.gguf": { idleLayers: 30 }, "candidate.gguf": { idleLayers: 4 } };

export const DEMOS = {
  kernel: { folder: "sharded-gather", wrongKernel: "wrong.c" },
  serving: { folder: "serving", models: { "demo.gguf": {} } },
  full: {
    folder: "full",
    models: MODEL_PAIR,
    setsRecord: true,
    caveat: "The kernel and the server change are separate examples: this llama-server does not run that kernel.",
  },
} satisfies Record<string, Example>;

export const TEMPLATES = {
  kernel: { folder: "own-kernel" },
  problem: { folder: "gemv" },
  torch: { folder: "torch-gather" },
  kv: DEMOS.serving,
  record: { folder: "record", models: MODEL_PAIR },
  full: DEMOS.full,
} satisfies Record<string, Example>;
