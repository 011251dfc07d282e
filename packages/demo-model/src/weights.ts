import { createHash } from "node:crypto";
import type { GgufTensor } from "./gguf.js";
import { TOKENS } from "./vocabulary.js";

export interface Architecture {
  readonly seed: number;
  readonly width: number;
  readonly layers: number;
  readonly idleLayers: number;
}

export const FEED_FORWARD_RATIO = 2;

// Sharp, loud attention makes the text depend on the whole prompt, so that a damaged cache changes it.
const ATTENTION_SHARPNESS = 2;
const ATTENTION_GAIN = 2;
// Far-apart logits keep rounding from changing the greedy choice.
const LOGIT_GAIN = 8;
const SILENCE = -1e4;

/**
 * Random weights, but for channel 0. Every embedding sets it to 1 and no layer writes to it, so the output layer can
 * use it as a bias: that is what keeps the model from ever ending its turn or emitting a broken character.
 */
export function demoTensors({ seed, width, layers, idleLayers }: Architecture): GgufTensor[] {
  const random = (name: string, columns: number, rows: number, gain = 1): GgufTensor => {
    const bytes = createHash("shake256", { outputLength: 2 * columns * rows })
      .update(`${seed} ${name}`)
      .digest();
    const scale = (gain * Math.sqrt(3 / columns)) / 0x8000;
    const values = Float32Array.from({ length: columns * rows }, (_, at) => bytes.readInt16LE(2 * at) * scale);
    return { name: `${name}.weight`, shape: [columns, rows], values };
  };
  const norm = (name: string): GgufTensor => ({
    name: `${name}.weight`,
    shape: [width],
    values: new Float32Array(width).fill(1),
  });
  const writer = (name: string, columns: number, gain: number): GgufTensor => {
    const tensor = random(name, columns, width, gain);
    tensor.values.fill(0, 0, columns);
    return tensor;
  };

  const embedding = random("token_embd", width, TOKENS.length, Math.sqrt(width));
  const output = random("output", width, TOKENS.length, LOGIT_GAIN);
  for (const [id, { spoken }] of TOKENS.entries()) {
    embedding.values[id * width] = 1;
    output.values[id * width] = spoken ? 0 : SILENCE;
  }
  const hidden = FEED_FORWARD_RATIO * width;
  const blocks = Array.from({ length: layers + idleLayers }, (_, layer) => {
    const gain = layer < layers ? 1 : 0;
    return [
      norm(`blk.${layer}.attn_norm`),
      random(`blk.${layer}.attn_q`, width, width, ATTENTION_SHARPNESS),
      random(`blk.${layer}.attn_k`, width, width, ATTENTION_SHARPNESS),
      random(`blk.${layer}.attn_v`, width, width),
      writer(`blk.${layer}.attn_output`, width, gain * ATTENTION_GAIN),
      norm(`blk.${layer}.ffn_norm`),
      random(`blk.${layer}.ffn_gate`, width, hidden),
      random(`blk.${layer}.ffn_up`, width, hidden),
      writer(`blk.${layer}.ffn_down`, hidden, gain),
    ];
  });
  return [embedding, ...blocks.flat(), norm("output_norm"), output];
}
