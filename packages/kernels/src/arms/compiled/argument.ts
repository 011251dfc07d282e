/** Holds one written argument against the parameter that takes it. A mismatch would not crash: it would give garbage. */
import type { TensorSpec } from "@lanegate/schema";
import { bitsOf, type ParameterKind, suits } from "./c-types.js";
import { evaluate, type Formula, parseFormula, type Scope } from "./formula.js";

/** As `lanegate_torch/compiled/slots.py` reads it. */
export type Argument =
  | { tensor: string | null }
  | { dtype: string; value: string }
  | { scratch_bytes: number }
  | { local_bytes: number }
  | { queue: "object" | "pointer" }
  | { stream: true };

const CAST = /^(?:bool|u?int(?:8|16|32|64)|float(?:32|64))$/;
const LARGEST: Record<string, number> = { float16: 65504, bfloat16: 3.39e38, float32: 3.4028235e38 };
const SMALLEST: Record<string, number> = { float16: 2 ** -25, bfloat16: 2 ** -134, float32: 2 ** -150 };

/** Throws an error whose message follows the parameter's description. */
export function argumentOf(text: string, taken: ParameterKind, scope: Scope): Argument {
  const formula = parseFormula(text);
  const [wrapper, inner] = unwrap(formula);
  if (wrapper === "local" || taken.kind === "local") {
    if (wrapper === "local" && ["local", "unknown"].includes(taken.kind)) return { local_bytes: bytesOf(inner, scope) };
    throw new Error("local(bytes) is for a __local pointer of OpenCL, which takes nothing else");
  }
  const pointer = pointerOf(wrapper, inner, scope);
  if (pointer === null) return numberArgument(wrapper, inner, taken, scope);
  if (taken.kind === "number") throw new Error("that takes a number, and this is a pointer");
  const tensor = wrapper === null && inner.type === "Identifier" ? scope.tensors.get(inner.name) : undefined;
  if (tensor && taken.kind === "pointer") requireSuited(tensor, taken);
  return pointer;
}

/** `int64(n)` is `n` in the wrapper `int64`. */
function unwrap(formula: Formula): [wrapper: string | null, inner: Formula] {
  if (formula.type !== "CallExpression" || formula.arguments.length !== 1) return [null, formula];
  const name = String(formula.callee.name);
  const wraps = CAST.test(name) || ["pointer", "local", "scratch"].includes(name);
  return wraps ? [name, formula.arguments[0] as Formula] : [null, formula];
}

function pointerOf(wrapper: string | null, inner: Formula, scope: Scope): Argument | null {
  if (wrapper === "scratch") return { scratch_bytes: bytesOf(inner, scope) };
  const name = inner.type === "Identifier" ? inner.name : inner.type === "Literal" ? inner.raw : "";
  if (wrapper !== null && wrapper !== "pointer") return null;
  if (scope.tensors.has(name)) return { tensor: name };
  if (/^(?:None|null|NULL|nullptr)$/.test(scope.values.get(name) ?? name)) return { tensor: null };
  if (wrapper === "pointer") throw new Error("pointer() takes a tensor's name");
  return null;
}

function requireSuited(tensor: TensorSpec, { dtype, readOnly }: Extract<ParameterKind, { kind: "pointer" }>): void {
  const held = tensor.torch_dtype ?? tensor.dtype;
  if (dtype !== null && !suits(dtype, held)) {
    throw new Error(
      `that points to ${dtype}, and the tensor holds ${held}. If that is meant, write pointer(${tensor.name})`,
    );
  }
  if (readOnly && tensor.role === "output") throw new Error("that is const, and the kernel must write this tensor");
}

function bytesOf(formula: Formula, scope: Scope): number {
  const bytes = evaluate(formula, scope);
  if (Number.isSafeInteger(bytes) && bytes > 0) return bytes;
  throw new Error(`it is ${bytes} bytes, not a whole number above 0`);
}

function numberArgument(cast: string | null, formula: Formula, taken: ParameterKind, scope: Scope): Argument {
  const value = evaluate(formula, scope);
  if (taken.kind === "pointer") throw new Error(`that takes a tensor, and this is the number ${value}`);
  const dtype = taken.kind === "number" ? taken.dtype : cast;
  if (dtype === null) {
    throw new Error("its type is not known, so say it: int32(n), int64(n), float32(eps), float64(eps) and so on");
  }
  if (cast !== null && cast !== dtype) throw new Error(`that takes ${dtype}, not ${cast}`);
  if (dtype.includes("float")) return { dtype, value: floatText(value, dtype) };
  const own =
    formula.type === "Identifier" ? scope.values.get(formula.name) : formula.type === "Literal" && formula.raw;
  return { dtype, value: integerText(own && /^-?\d+$/.test(own) ? own : value, dtype) };
}

function floatText(value: number, dtype: string): string {
  const size = Math.abs(value);
  const isLost =
    (Number.isFinite(size) && size > (LARGEST[dtype] ?? size)) || (size > 0 && size <= (SMALLEST[dtype] ?? 0));
  if (isLost) throw new Error(`${value} does not fit ${dtype}`);
  return String(value);
}

function integerText(value: string | number, dtype: string): string {
  if (typeof value === "number" && !Number.isSafeInteger(value)) {
    const why = Number.isInteger(value) ? "too large for a formula to be exact" : "no whole number";
    throw new Error(`that takes ${dtype}, and ${value} is ${why}`);
  }
  const [whole, bits] = [BigInt(value), dtype === "bool" ? 1 : bitsOf(dtype)];
  const kept = dtype.startsWith("int") ? BigInt.asIntN(bits, whole) : BigInt.asUintN(bits, whole);
  if (kept !== whole) throw new Error(`${value} does not fit ${dtype}`);
  return String(whole);
}
