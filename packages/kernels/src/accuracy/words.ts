/** A failure as the user reads it. */
import { counted, grouped } from "@lanegate/core";
import type { Measure, OutputAccuracy } from "./figures.js";
import { limitOf } from "./limit.js";

type Element = NonNullable<OutputAccuracy["worst"]>;

const INFINITE = 1e30;

export function onFamily(family: string): string {
  return family === "as given" ? "on the inputs as given" : `on ${family}`;
}

function rounded(value: number | string, digits: number): string {
  if (typeof value === "string" || (Number.isInteger(value) && Math.abs(value) < 1e15)) return String(value);
  const near = Number(value.toPrecision(digits));
  return Math.abs(near) < 1e-4 || Math.abs(near) >= 1e9 ? near.toExponential() : String(near);
}

/** With as many digits as it takes to tell the two apart. */
function pair(one: number | string, other: number | string): [string, string] {
  const digits = [5, 9].find((each) => rounded(one, each) !== rounded(other, each)) ?? 17;
  return [rounded(one, digits), rounded(other, digits)];
}

function distance(value: number | string, truth: number | string): string | undefined {
  return typeof value === "number" && typeof truth === "number" ? rounded(Math.abs(value - truth), 2) : undefined;
}

function describeElement({ name, kind }: OutputAccuracy, element: Element): string {
  const place = element.index.length === 0 ? name : `${name}[${element.index.join(", ")}]`;
  const [got, truth] = pair(element.got, element.truth);
  const off = distance(element.got, element.truth);
  if (kind === "bits" || kind === "tolerance") {
    const allowed = element.scale === null ? "" : `, where ${rounded(element.scale, 2)} is allowed`;
    const both = got === truth ? "a zero of the other sign" : got;
    return `${place} is ${both} and the reference gives ${truth}${off === undefined ? "" : `: off by ${off}${allowed}`}`;
  }
  const own = distance(element.reference, element.truth);
  const isFloat = kind === "float" && off !== undefined && own !== undefined;
  const errors = isFloat ? `: off by ${off}, where the reference is off by ${own}` : "";
  return `${place} is ${got} and should be ${truth}${errors}`;
}

function describeMeasure(output: OutputAccuracy, measure: Measure): string {
  const [error, own, limit] = [measure.error, measure.own, limitOf(measure)].map((each) => rounded(each, 3));
  const some = `${grouped(measure.error)} of ${counted(output.elements, "element")}`;
  if (output.kind === "tolerance") return `${some} are outside allclose's tolerance`;
  if (measure.kind === "differing") return `${some} ${measure.error === 1 ? "differs" : "differ"}`;
  if (measure.kind === "flips") {
    return `${grouped(measure.error)} values are a step or more off, where rounding explains ${grouped(Math.floor(limitOf(measure)))}`;
  }
  if (output.kind === "choice") {
    return measure.error >= INFINITE
      ? "That index is repeated, out of range or masked"
      : `That is no tie: the two values are ${error} roundings apart, and the limit is ${limit}`;
  }
  if (measure.error >= INFINITE) return "Rounding cannot explain that";
  const which = measure.kind === "rms" ? "RMS" : "largest";
  return `Its ${which} error is ${error} roundings, the reference's is ${own}, and the limit is ${limit}`;
}

export function describeFailure(family: string, output: OutputAccuracy, measure: Measure): string {
  const element = output.worst === null ? `${output.name} is wrong` : describeElement(output, output.worst);
  return `${onFamily(family)}, ${element}. ${describeMeasure(output, measure)}`;
}
