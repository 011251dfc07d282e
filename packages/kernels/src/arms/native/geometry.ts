import { didYouMean, messageOf } from "@lanegate/core";
import type { GatherOperation, KernelArm } from "@lanegate/schema";
import jsep from "jsep";
import { KernelError } from "../../errors.js";

type Names = ReadonlyMap<string, number>;

/** The incumbent's: one group of 256 items for each token. */
const DEFAULT_LAUNCH = { grid: ["tokens"], block: [256] };

const FUNCTIONS = new Map<string, (...values: number[]) => number>([
  ["ceil", Math.ceil],
  ["floor", Math.floor],
  ["min", Math.min],
  ["max", Math.max],
]);

const OPERATORS = new Map<string, (left: number, right: number) => number>([
  ["+", (left, right) => left + right],
  ["-", (left, right) => left - right],
  ["*", (left, right) => left * right],
  ["/", (left, right) => left / right],
  ["%", (left, right) => left % right],
]);

/** The arm's grid and block at this shape. */
export function geometryOf(
  arm: KernelArm,
  { tokens, topk, hidden }: GatherOperation,
): Record<"grid" | "block", number[]> {
  const values = Object.entries({ ...arm.defines, tokens, topk, hidden });
  const names = new Map(values.map(([name, value]) => [name, Number(value)]));
  const { grid = DEFAULT_LAUNCH.grid, block = DEFAULT_LAUNCH.block } = arm.launch ?? {};
  return { grid: grid.map((each) => extentOf(each, names)), block: block.map((each) => extentOf(each, names)) };
}

function extentOf(formula: string | number, names: Names): number {
  try {
    const value = evaluate(jsep(String(formula)), names);
    if (Number.isSafeInteger(value) && value > 0) return value;
    throw new Error(
      `it is ${value}, not a whole number above 0${value > 0 ? "; round it with ceil() or floor()" : ""}`,
    );
  } catch (cause) {
    throw new KernelError("input", "invalid_arm", `launch \`${formula}\`: ${messageOf(cause)}`, { cause });
  }
}

function evaluate(expression: jsep.Expression, names: Names): number {
  const node = expression as jsep.CoreExpression;
  if (node.type === "Literal" && typeof node.value === "number") return node.value;
  if (node.type === "Identifier") return lookUp(names, node.name, "name");
  if (node.type === "BinaryExpression") {
    return lookUp(OPERATORS, node.operator, "operator")(evaluate(node.left, names), evaluate(node.right, names));
  }
  if (node.type === "CallExpression") {
    return lookUp(
      FUNCTIONS,
      String(node.callee.name),
      "function",
    )(...node.arguments.map((each) => evaluate(each, names)));
  }
  throw new Error("expected arithmetic such as ceil(hidden / 512)");
}

function lookUp<Value>(table: ReadonlyMap<string, Value>, key: string, what: string): Value {
  const value = table.get(key);
  if (value !== undefined) return value;
  const known = [...table.keys()];
  throw new Error(`unknown ${what} \`${key}\`${didYouMean(key, known) || `; there is ${known.join(" ")}`}`);
}
