import { constants } from "node:buffer";
import { type FileHandle, open } from "node:fs/promises";
import { didYouMean } from "@lanegate/core";
import { unreadableFile } from "@lanegate/host";
import { countSchema, type TensorDtype } from "@lanegate/schema";
import { z } from "zod";
import { KernelError } from "../../errors.js";
import { bytesOf } from "../../workload/tensors.js";

export interface StoredTensor {
  readonly dtype: TensorDtype;
  readonly shape: readonly number[];
  readonly bytes: Uint8Array;
}

const DTYPES = new Map<string, TensorDtype>([
  ["BF16", "bfloat16"],
  ["F16", "float16"],
  ["F32", "float32"],
  ["F64", "float64"],
  ["F8_E4M3", "float8_e4m3fn"],
  ["F8_E5M2", "float8_e5m2"],
  ["I8", "int8"],
  ["U8", "uint8"],
  ["I16", "int16"],
  ["I32", "int32"],
  ["I64", "int64"],
  ["BOOL", "bool"],
]);

const LENGTH_BYTES = 8;
// The format's own limit.
const MAX_HEADER_BYTES = 100_000_000;
const MAX_TENSOR_BYTES = Math.min(constants.MAX_LENGTH, 2 ** 31 - 1);
const KEYS_SHOWN = 8;

const headerSchema = z.record(z.string(), z.unknown());
const entrySchema = z.object({
  dtype: z.string(),
  shape: z.array(countSchema),
  data_offsets: z.tuple([countSchema, countSchema]),
});

/** Reads one tensor, and no more of the file than that and the header. */
export async function readSafetensor(path: string, key: string): Promise<StoredTensor> {
  let file: FileHandle | undefined;
  try {
    file = await open(path);
    return await readFrom(file, key, (message) => new KernelError("input", "invalid_workload", `${path} ${message}`));
  } catch (cause) {
    throw unreadableFile(path, cause);
  } finally {
    await file?.close();
  }
}

async function readFrom(file: FileHandle, key: string, fault: (message: string) => Error): Promise<StoredTensor> {
  const { size } = await file.stat();
  const start = await readAt(file, 0, Math.min(size, 64));
  const headerBytes = start.length > LENGTH_BYTES ? Number(start.readBigUInt64LE()) : Number.POSITIVE_INFINITY;
  if (headerBytes > MAX_HEADER_BYTES) throw fault(`is not a safetensors file${whatItIs(start)}`);
  const dataStart = LENGTH_BYTES + headerBytes;
  if (dataStart > size) throw fault("is cut short inside its header");
  const header = parseHeader(await readAt(file, LENGTH_BYTES, headerBytes));
  if (header === null) throw fault("is not a safetensors file: its header is no JSON object");

  const keys = Object.keys(header).filter((name) => name !== "__metadata__");
  if (!keys.includes(key)) {
    const listed = `; it has ${keys.slice(0, KEYS_SHOWN).join(", ") || "none"}${keys.length > KEYS_SHOWN ? ", ..." : ""}`;
    throw fault(`has no tensor \`${key}\`${didYouMean(key, keys) || listed}`);
  }
  const { data: entry } = entrySchema.safeParse(header[key]);
  if (entry === undefined) throw fault(`has a damaged entry for \`${key}\``);
  const dtype = DTYPES.get(entry.dtype);
  if (dtype === undefined)
    throw fault(`holds \`${key}\` as ${entry.dtype}; known are ${[...DTYPES.keys()].join(", ")}`);
  const [begin, end] = entry.data_offsets;
  const length = bytesOf({ dtype, shape: entry.shape });
  if (end - begin !== length) throw fault(`gives \`${key}\` ${end - begin} bytes, and its shape needs ${length}`);
  if (dataStart + end > size) throw fault(`is cut short: \`${key}\` ends at byte ${dataStart + end} of ${size}`);
  if (length > MAX_TENSOR_BYTES) throw fault(`holds \`${key}\` in ${length} bytes, and the limit is 2 GiB`);
  return { dtype, shape: entry.shape, bytes: await readAt(file, dataStart + begin, length) };
}

function whatItIs(start: Buffer): string {
  const text = start.toString("latin1");
  if (text.startsWith("version https://git-lfs")) return ", but a Git LFS pointer: run `git lfs pull`";
  return text.startsWith("PK") ? ", but an archive as torch.save writes: use safetensors.torch.save_file" : "";
}

function parseHeader(bytes: Buffer): Record<string, unknown> | null {
  try {
    return headerSchema.parse(JSON.parse(bytes.toString()));
  } catch {
    return null;
  }
}

async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const bytes = Buffer.alloc(length);
  for (let filled = 0; filled < length; ) {
    const { bytesRead } = await file.read(bytes, filled, length - filled, position + filled);
    if (bytesRead === 0) throw new Error("it shrank while it was read");
    filled += bytesRead;
  }
  return bytes;
}
