/** What a parameter takes, from its type as a C, C++, CUDA, OpenCL or SYCL compiler spells it. */

export type ParameterKind =
  /** `dtype` is named as PyTorch names it. */
  | { readonly kind: "number"; readonly dtype: string }
  /** `dtype` is `null` where any tensor may be meant. */
  | { readonly kind: "pointer"; readonly dtype: string | null; readonly readOnly: boolean }
  | { readonly kind: "queue"; readonly byPointer: boolean }
  | { readonly kind: "stream" | "local" | "unknown" };

const QUALIFIER = /\b(?:const|volatile|register|struct|class|_*restrict_*|(?:__)?(?:global|constant|private))\b/g;

const NAMED: readonly [RegExp, string][] = [
  [/^(?:bool|_Bool)$/, "bool"],
  [/^float$/, "float32"],
  [/^double$/, "float64"],
  [/^(?:half|__half|_Float16|__fp16|float16_t)$/, "float16"],
  [/^(?:bfloat16|__nv_bfloat16|__bf16|bfloat16_t)$/, "bfloat16"],
  [/^__nv_fp8_e4m3$/, "float8_e4m3fn"],
  [/^__nv_fp8_e5m2$/, "float8_e5m2"],
];

export function kindOf(type: string): ParameterKind {
  if (/^__local\b/.test(type)) return { kind: "local" };
  const stars = type.replace(/<.*>/, "").split("*").length - 1;
  const base = type.replace(QUALIFIER, "").replace(/[*&]/g, "").replace(/\s+/g, " ").trim();
  if (/^sycl::(?:\w+::)*queue$/.test(base)) return { kind: "queue", byPointer: stars > 0 };
  if (base === "CUstream_st") return { kind: "stream" };
  if (stars > 1) return { kind: "unknown" };
  const name = base.replace(/^(?:\w+::)+/, "");
  if (stars === 1) return { kind: "pointer", dtype: elementOf(name), readOnly: /\bconst\b.*\*/.test(type) };
  const dtype = dtypeOf(name);
  return dtype === null || dtype.startsWith("float8") ? { kind: "unknown" } : { kind: "number", dtype };
}

/** A vector of floats holds floats. Bytes, and vectors of integers, are how code loads anything. */
function elementOf(name: string): string | null {
  if (/^(?:unsigned char|uchar|char|byte)$/.test(name)) return null;
  const lane =
    /^vec<(?:\w+::)*(\w+), ?\d+>$/.exec(name)?.[1] ?? /^(float|double|(?:__)?half|__nv_bfloat16)\d+$/.exec(name)?.[1];
  const dtype = dtypeOf(lane ?? name);
  return lane !== undefined && dtype?.includes("int") ? null : dtype;
}

function dtypeOf(name: string): string | null {
  const named = NAMED.find(([pattern]) => pattern.test(name));
  if (named) return named[1];
  const words = name.replace(/^u(?=char|short|int|long)/, "unsigned ").split(" ");
  if (!words.every((word) => /^(?:signed|unsigned|char|short|int|long)$/.test(word))) return null;
  const bits = Object.entries({ char: 8, short: 16, long: 64 }).find(([word]) => words.includes(word))?.[1] ?? 32;
  return `${words.includes("unsigned") ? "uint" : "int"}${bits}`;
}

/** The bits of a dtype's name, such as 16 of `bfloat16`. */
export function bitsOf(dtype: string): number {
  return Number(/\d+/.exec(dtype)?.[0] ?? 8);
}

/** Whether a pointer to `element` reads a tensor of `dtype` as its author can have meant. */
export function suits(element: string, dtype: string): boolean {
  if (element === dtype) return true;
  if (element.includes("float")) return false;
  const isNarrow = bitsOf(dtype) <= 16;
  // C has no 16-bit float, so those come as their bits; and narrow values are packed into unsigned words.
  if (bitsOf(element) === bitsOf(dtype)) return isNarrow || dtype.includes("int");
  return isNarrow && element.startsWith("uint") && bitsOf(element) > bitsOf(dtype);
}
