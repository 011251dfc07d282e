const KEPT_BYTES = 32 * 1024;

/** The start and the end of what a process printed, so that a kernel that prints in a loop fills no disk. */
export class OutputLog {
  #bytes = 0;
  #head: Buffer = Buffer.alloc(0);
  #tail: Buffer = Buffer.alloc(0);

  constructor(private readonly redact: (text: string) => string = (text) => text) {}

  add(text: Buffer): void {
    this.#bytes += text.length;
    const room = KEPT_BYTES - this.#head.length;
    if (room > 0) this.#head = Buffer.concat([this.#head, text.subarray(0, room)]);
    if (text.length > room) this.#tail = Buffer.concat([this.#tail, text.subarray(room)]).subarray(-KEPT_BYTES);
  }

  text(): string {
    const dropped = this.#bytes - this.#head.length - this.#tail.length;
    const gap = Buffer.from(dropped > 0 ? `\n[${dropped} bytes left out]\n` : "");
    return this.redact(Buffer.concat([this.#head, gap, this.#tail]).toString());
  }
}
