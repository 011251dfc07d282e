import type { Handle, RawArgument } from "../addon/exports.js";
import { addon } from "../addon/load.js";
import { checkInteger } from "../check.js";
import { NativeError } from "../errors.js";
import type { DeviceBuffer } from "./types.js";

/** The live C++ objects of one device. */
export class Handles {
  readonly #live = new Set<Handle>();

  add(handle: Handle): Handle {
    this.#live.add(handle);
    return handle;
  }

  release(handle: Handle): void {
    this.#live.delete(handle);
    addon().release(handle);
  }

  releaseAll(): void {
    for (const handle of this.#live) this.release(handle);
  }

  /** One backend would take another's object for its own. */
  own(handle: Handle | undefined, what: string): Handle {
    if (handle && this.#live.has(handle)) return handle;
    throw new NativeError("bad_argument", `The ${what} was released, or is not from this device`);
  }
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export class BufferRange implements DeviceBuffer {
  constructor(
    private readonly handles: Handles,
    private readonly memory: Handle,
    private readonly offset: number,
    readonly byteLength: number,
  ) {}

  slice(byteOffset: number, byteLength: number): DeviceBuffer {
    checkInteger("A slice's offset", byteOffset, 0, this.byteLength);
    checkInteger("A slice's length", byteLength, 0, this.byteLength - byteOffset);
    return new BufferRange(this.handles, this.memory, this.offset + byteOffset, byteLength);
  }

  upload(data: ArrayBufferView): void {
    checkInteger("The bytes to upload", data.byteLength, 0, this.byteLength);
    if (data.byteLength > 0) addon().upload(this.memory, this.offset, bytesOf(data));
  }

  download<View extends ArrayBufferView>(target: View): View {
    checkInteger("The bytes to download", target.byteLength, 0, this.byteLength);
    if (target.byteLength > 0) addon().download(this.memory, this.offset, bytesOf(target));
    return target;
  }

  fill(word: number): void {
    checkInteger("The word to fill with", word, 0, 0xffff);
    if (this.offset % 2 !== 0 || this.byteLength % 2 !== 0) {
      throw new NativeError("bad_argument", "A range to fill must have an even offset and length");
    }
    if (this.byteLength > 0) addon().fill(this.memory, this.offset, this.byteLength, word);
  }

  release(): void {
    this.handles.release(this.memory);
  }

  asArgument(handles: Handles): RawArgument {
    return { memory: handles.own(this.memory, "buffer"), offset: this.offset, bytes: this.byteLength };
  }
}
