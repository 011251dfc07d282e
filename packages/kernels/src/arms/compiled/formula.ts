/** Arithmetic over a case's sizes, such as `cdiv(n, BLOCK)` or `x.stride(0)`. */
import { didYouMean } from "@lanegate/core";
import type { TensorSpec } from "@lanegate/schema";
import jsep from "jsep";
import { product } from "../../workload/product.js";

export type Formula = jsep.CoreExpression;

export interface Scope {
  /** Numbers as text, so that one of 64 bits keeps them all. */
  readonly values: ReadonlyMap<string, string>;
  readonly tensors: ReadonlyMap<string, TensorSpec>;
}

const FUNCTIONS = new Map<string, (...values: number[]) => number>([
  ["ceil", Math.ceil],
  ["floor", Math.floor],
  ["min", Math.min],
  ["max", Math.max],
  ["sqrt", Math.sqrt],
  ["cdiv", (size = Number.NaN, part = Number.NaN) => Math.ceil(size / part)],
  ["next_power_of_2", (size = Number.NaN) => 2 ** Math.ceil(Math.log2(size))],
]);

const OPERATORS = new Map<string, (left: number, right: number) => number>([
  ["+", (left, right) => left + right],
  ["-", (left, right) => left - right],
  ["*", (left, right) => left * right],
  ["/", (left, right) => left / right],
  ["%", (left, right) => left % right],
]);

const PROPERTIES = new Map<string, (tensor: TensorSpec) => number | readonly number[]>([
  ["shape", ({ shape }) => shape],
  ["size", ({ shape }) => shape],
  ["stride", ({ shape, strides }) => strides ?? shape.map((_, at) => product(shape.slice(at + 1)))],
  ["numel", ({ shape }) => product(shape)],
]);

/** Python's spelling and C's. */
const SPECIAL = new Map(Object.entries({ True: 1, true: 1, False: 0, false: 0, inf: Infinity, nan: Number.NaN }));

export function parseFormula(text: string): Formula {
  return jsep(text) as Formula;
}

/** The items of a list with commas between, each with its own text. */
export function splitList(text: string): string[] {
  const items = [""];
  let depth = 0;
  for (const character of text) {
    depth += Number("([".includes(character)) - Number(")]".includes(character));
    if (character === "," && depth === 0) items.push("");
    else items[items.length - 1] += character;
  }
  return text.trim() === "" ? [] : items.map((item) => item.trim());
}

/** The number that a value's text stands for. */
function numberOf(name: string, text: string): number {
  const special = SPECIAL.get(text.replace(/^-/, ""));
  if (special !== undefined) return text.startsWith("-") ? -special : special;
  if (text.trim() !== "" && !Number.isNaN(Number(text))) return Number(text);
  throw new Error(`\`${name}\` is ${text}, which is no number`);
}

export function evaluate(expression: jsep.Expression, scope: Scope): number {
  const value = evaluateAny(expression as Formula, scope);
  if (typeof value === "number") return value;
  throw new Error("expected one of its numbers, as in x.shape[0] or x.stride(0)");
}

function evaluateAny(node: Formula, scope: Scope): number | readonly number[] {
  const of = (inner: jsep.Expression): number => evaluate(inner, scope);
  switch (node.type) {
    case "Literal":
      if (typeof node.value === "number" || typeof node.value === "boolean") return Number(node.value);
      break;
    case "Identifier":
      return nameValue(node.name, scope);
    case "UnaryExpression":
      if (node.operator === "-") return -of(node.argument);
      break;
    case "BinaryExpression":
      return lookUp(OPERATORS, node.operator, "operator")(of(node.left), of(node.right));
    case "MemberExpression": {
      if (node.computed) return itemOf(evaluateAny(node.object as Formula, scope), of(node.property));
      const tensor = lookUp(scope.tensors, String(node.object.name), "tensor");
      return lookUp(PROPERTIES, String(node.property.name), "property")(tensor);
    }
    case "CallExpression": {
      const values = node.arguments.map(of);
      if (node.callee.type !== "MemberExpression")
        return lookUp(FUNCTIONS, String(node.callee.name), "function")(...values);
      const property = evaluateAny(node.callee as Formula, scope);
      return values[0] === undefined ? property : itemOf(property, values[0]);
    }
  }
  throw new Error("expected arithmetic such as ceil(hidden / 512)");
}

function nameValue(name: string, { values, tensors }: Scope): number | readonly number[] {
  if (!values.has(name) && SPECIAL.has(name)) return numberOf(name, name);
  if (tensors.has(name))
    throw new Error(`\`${name}\` is a tensor; its sizes are ${name}.shape[0], ${name}.numel() and so on`);
  const text = lookUp(values, name, "name", [...tensors.keys()]);
  const items = /^[([](.*?),?[)\]]$/.exec(text)?.[1];
  return items === undefined ? numberOf(name, text) : splitList(items).map((item) => numberOf(name, item));
}

function itemOf(list: number | readonly number[], index: number): number {
  const item = typeof list === "number" ? undefined : list.at(index);
  if (item !== undefined) return item;
  throw new Error(`${JSON.stringify(list)} has no item ${index}`);
}

function lookUp<Value>(table: ReadonlyMap<string, Value>, key: string, what: string, more: string[] = []): Value {
  const value = table.get(key);
  if (value !== undefined) return value;
  const known = [...more, ...table.keys()];
  throw new Error(`unknown ${what} \`${key}\`${didYouMean(key, known) || `; there is ${known.join(" ")}`}`);
}
