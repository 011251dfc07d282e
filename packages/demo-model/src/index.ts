import { argument, checkArguments, LanegateError } from "@lanegate/core";
import { writeFileDurably } from "@lanegate/host";
import { RANDOM_WEIGHTS_MARK } from "@lanegate/schema";
import { encodeGguf } from "./gguf.js";
import { TOKENIZER_METADATA } from "./vocabulary.js";
import { demoTensors, FEED_FORWARD_RATIO } from "./weights.js";

export interface DemoModelOptions {
  /** Another seed gives another model, which says other things. 1 by default. */
  readonly seed?: number;
  /** A multiple of 64, the default. */
  readonly width?: number;
  /** 2 by default. */
  readonly layers?: number;
  /** Further layers that are computed and add exactly zero: a slower model with the very same output. */
  readonly idleLayers?: number;
}

const HEAD_WIDTH = 64;
const CONTEXT_TOKENS = 262_144;

/**
 * Writes a llama model with random weights as a GGUF file, about 0.5 MB by default. It takes one token a byte, answers
 * with letters until it is stopped, and is marked as a demo in its metadata. The same options give the same bytes.
 */
export async function writeDemoModel(path: string, options: DemoModelOptions = {}): Promise<void> {
  checkArguments("writeDemoModel", {
    path: [argument.path, path],
    options: [
      argument.options({
        seed: argument.number,
        width: argument.number,
        layers: argument.number,
        idleLayers: argument.number,
      }),
      options,
    ],
  });
  const { seed = 1, width = HEAD_WIDTH, layers = 2, idleLayers = 0 } = options;
  const heads = width / HEAD_WIDTH;
  if (![heads, layers, idleLayers + 1].every((count) => Number.isInteger(count) && count >= 1)) {
    const message = `a demo model needs a width that is a multiple of ${HEAD_WIDTH}, and a whole number of layers`;
    throw new LanegateError("input", "invalid_demo_model", message);
  }
  const metadata = {
    "general.architecture": "llama",
    "general.name": RANDOM_WEIGHTS_MARK,
    "llama.context_length": { u32: CONTEXT_TOKENS },
    "llama.embedding_length": { u32: width },
    "llama.block_count": { u32: layers + idleLayers },
    "llama.feed_forward_length": { u32: FEED_FORWARD_RATIO * width },
    "llama.attention.head_count": { u32: heads },
    "llama.attention.layer_norm_rms_epsilon": { f32: 1e-5 },
    ...TOKENIZER_METADATA,
  };
  await writeFileDurably(path, encodeGguf(metadata, demoTensors({ seed, width, layers, idleLayers })));
}
