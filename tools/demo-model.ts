// Writes a tiny random-weight GGUF model: npx tsx tools/demo-model.ts OUT.gguf [--seed N] [--width N] [--layers N] [--idle-layers N]
import { parseArgs } from "node:util";
import { writeDemoModel } from "@lanegate/demo-model";

const number = { type: "string" } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: number, width: number, layers: number, "idle-layers": number },
});
const [seed, width, layers, idleLayers] = [values.seed, values.width, values.layers, values["idle-layers"]].map(
  (text) => (text === undefined ? undefined : Number(text)),
);
const [path = "demo.gguf"] = positionals;
await writeDemoModel(path, { seed, width, layers, idleLayers });
console.log(`wrote ${path}`);
