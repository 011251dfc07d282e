// A simulated server with 48 settings, one of which is the best. Time is counted, not waited for.
import { sha256 } from "@lanegate/host";
import { type Axes, labelOf, type Setting, settingsOf, type Trial } from "@lanegate/search";

export const AXES = { ub: [128, 256, 512, 1024], threads: [4, 8, 16, 32], kv: ["f16", "q8_0", "q4_0"] } satisfies Axes;

export interface World {
  /** `hill` falls away from the optimum; `rough` adds up to 8% of each setting's own; `needle` is flat but for it. */
  readonly shape: "hill" | "rough" | "needle";
  /** Standard deviations, as shares: of each sample, and of each start. */
  readonly sampleNoise: number;
  readonly startNoise: number;
  readonly startMs: number;
  readonly sampleMs: number;
}

export interface Planted {
  readonly trial: Trial;
  /** The true speed, as a share of the best. */
  truth(setting: Setting): number;
  now(): number;
}

export function plant(world: World, seed: number): Planted {
  const uniform = uniformSource(seed);
  const normal = (): number => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  const hills = Object.entries<readonly Setting[string][]>(AXES).map(([name, values]) => {
    const [top, slope] = [Math.floor(uniform() * values.length), 0.03 + 0.09 * uniform()];
    return (setting: Setting): number => slope * Math.abs(values.indexOf(setting[name] ?? "") - top);
  });
  const lossOf = (setting: Setting): number => {
    const slopes = hills.reduce((total, hill) => total + hill(setting), 0);
    if (slopes === 0 || world.shape === "hill") return slopes;
    return world.shape === "rough" ? slopes + 0.08 * uniform() : 0.06 + 0.1 * uniform();
  };
  const speeds = new Map(settingsOf(AXES).map((setting) => [labelOf(setting), Math.exp(-lossOf(setting))]));
  const truth = (setting: Setting): number => speeds.get(labelOf(setting)) ?? 0;
  let clockMs = 0;
  const trial: Trial = async ({ setting, samples }) => {
    clockMs += world.startMs + samples * world.sampleMs;
    const level = 50 * truth(setting) * Math.exp(world.startNoise * normal());
    return { scores: Array.from({ length: samples }, () => level * Math.exp(world.sampleNoise * normal())) };
  };
  return { trial, truth, now: () => clockMs };
}

function uniformSource(seed: number): () => number {
  let drawn = 0;
  return () => Number.parseInt(sha256(`${seed} ${drawn++}`).slice(0, 12), 16) / 2 ** 48;
}
