import { keyOf } from "./fields.js";

export type EngineType = "compute" | "render" | "decoder" | "encoder" | "copy" | "media-enhancement" | "3d";

/** One hardware engine's share of time at work. */
export interface Engine {
  readonly type: EngineType;
  readonly tileId: number | null;
  readonly engineId: number | null;
  readonly utilizationPercent: number | null;
}

const TYPES = new Map<string, EngineType>([
  ["compute", "compute"],
  ["render", "render"],
  ["decoder", "decoder"],
  ["encoder", "encoder"],
  ["copy", "copy"],
  ["mediaem", "media-enhancement"],
  ["mediaenhancement", "media-enhancement"],
  ["3d", "3d"],
]);

/** The type in a name such as `compute`, `media_em_engines` or `Decoder Engine Util (%)`. */
export function engineTypeOf(name: string): EngineType | undefined {
  return TYPES.get(keyOf(name).split("engine", 1)[0] as string);
}
