/** The values of each input that `tensors` declares. */
import type { JsonValue } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import type { KernelSection, SeededTensor, TensorSpec } from "@lanegate/schema";
import { redrawn, rescaled } from "../../workload/host/fresh.js";
import { product } from "../../workload/product.js";
import { readCaptures, rotated } from "./captured.js";
import type { StoredTensor } from "./safetensors.js";
import { EPOCHS_OF_KINDS, isFloat, seededTensor } from "./seeded.js";

export type Declared = NonNullable<KernelSection["tensors"]>;

export interface Input {
  readonly spec: TensorSpec;
  readonly identity: JsonValue;
  /** How many files it comes from; 0 if it is generated. */
  readonly files: number;
  /** Whether every epoch has the same values. */
  readonly isSteady: boolean;
  bytesAt(epoch: number): Uint8Array;
  /** Without edge values, which slow some processors a hundredfold. */
  ordinaryAt(set: number): Uint8Array;
  freshAt(seed: number): Uint8Array;
}

/** Raise it when the same seed gives other bytes. */
const GENERATOR = "edge-heavy-v1";
/** Fewer values than this are too few to draw new ones from, and quick to generate. */
const ENOUGH_TO_DRAW_FROM = 1024;

export async function openInputs({ inputs, seed = 0 }: Declared, baseDir: string): Promise<Input[]> {
  const allCaptured = Object.values(inputs).every((input) => "file" in input || input.constant);
  const opened: Input[] = [];
  for (const [name, declared] of Object.entries(inputs)) {
    const input =
      "file" in declared
        ? capturedInput(name, await readCaptures(name, declared, baseDir), allCaptured)
        : seededInput(name, declared, seed, opened.filter(({ files }) => files === 0).length);
    opened.push(declared.constant ? constantInput(input) : input);
  }
  return opened;
}

function capturedInput(name: string, captures: readonly StoredTensor[], allCaptured: boolean): Input {
  const { dtype, shape } = captures[0] as StoredTensor;
  const captureAt = (number: number): StoredTensor => captures[number % captures.length] as StoredTensor;
  // Inputs that never changed would let an arm pass by remembering its last answer.
  const turns = allCaptured && isFloat(dtype);
  const bytesAt = (epoch: number): Uint8Array =>
    turns ? rotated(captureAt(epoch), Math.floor(epoch / captures.length)) : captureAt(epoch).bytes;
  return {
    spec: { name, dtype, shape: [...shape], role: "input" },
    identity: sha256(captures.map(({ bytes }) => sha256(bytes)).join()),
    files: captures.length,
    isSteady: captures.length === 1 && !turns,
    bytesAt,
    ordinaryAt: bytesAt,
    freshAt: (seed) => rescaled(dtype, captureAt(seed).bytes, `${seed} ${name}`),
  };
}

function seededInput(name: string, declared: SeededTensor, seed: number, position: number): Input {
  const { dtype, shape, range = null, finite = false } = declared;
  const bytesAt = seededTensor(name, declared, seed, position);
  let first: Uint8Array | undefined;
  const ordinary = (): Uint8Array => {
    first ??= bytesAt(0);
    return first;
  };
  return {
    spec: { name, dtype, shape, role: "input" },
    identity: { generator: GENERATOR, seed, range, finite },
    files: 0,
    isSteady: false,
    bytesAt,
    ordinaryAt: (set) => rotated({ dtype, shape, bytes: ordinary() }, set),
    freshAt: (number) =>
      product(shape) < ENOUGH_TO_DRAW_FROM
        ? bytesAt(number * EPOCHS_OF_KINDS)
        : redrawn(dtype, ordinary(), `${number} ${name}`),
  };
}

function constantInput(input: Input): Input {
  let bytes: Uint8Array | undefined;
  const always = (): Uint8Array => {
    bytes ??= input.bytesAt(0);
    return bytes;
  };
  const spec = { ...input.spec, constant: true };
  return { ...input, spec, isSteady: false, bytesAt: always, ordinaryAt: always, freshAt: always };
}
