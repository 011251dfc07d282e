// Scores the accuracy rule beside allclose on folders of problems with `right_*` and `wrong_*` kernels.
// Usage: tsx tools/bench/accuracy.ts [--device cuda] [DIR...]
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { passes, scoreFolder } from "../../packages/kernels/src/accuracy/testing/score.js";

const RULES = [
  ["loose", "allclose at 1e-2"],
  ["by_dtype", "allclose at 1e-4 for float32, else 1e-2"],
  ["ours", "Lanegate"],
] as const;

const { values, positionals } = parseArgs({ options: { device: { type: "string" } }, allowPositionals: true });
const examples = fileURLToPath(new URL("../../examples/problems", import.meta.url));

for (const dir of positionals.length > 0 ? positionals : [examples]) {
  const scored = await scoreFolder(dir, values.device);
  const right = scored.filter(({ kernel }) => kernel.startsWith("right_"));
  const wrong = scored.filter(({ kernel }) => kernel.startsWith("wrong_"));
  console.log(`\n${dir}\n\n| Rule | Right accepted, of ${right.length} | Wrong caught, of ${wrong.length} |`);
  console.log("| --- | --- | --- |");
  for (const [rule, name] of RULES) {
    const accepted = (kernels: typeof scored): number => kernels.filter(({ rules }) => passes(rules[rule])).length;
    console.log(`| ${name} | ${accepted(right)} | ${wrong.length - accepted(wrong)} |`);
  }
  for (const each of scored.filter((one) => passes(one.rules.ours) !== right.includes(one))) {
    console.log(
      `Misjudged: ${each.problem}:${each.kernel}: ${each.rules.ours.map(({ summary }) => summary).join("; ")}`,
    );
    process.exitCode = 1;
  }
}
