/** The last bytes of a stream. Its memory is taken once, however much passes through. */
export class Tail {
  readonly #ring: Buffer;
  /** Of all that was added. */
  length = 0;

  constructor(keptBytes: number) {
    this.#ring = Buffer.allocUnsafe(keptBytes);
  }

  add(chunk: Buffer): void {
    const kept = chunk.subarray(-this.#ring.length);
    this.length += chunk.length;
    const copied = kept.copy(this.#ring, (this.length - kept.length) % this.#ring.length);
    kept.copy(this.#ring, 0, copied);
  }

  get bytes(): Buffer {
    if (this.length <= this.#ring.length) return this.#ring.subarray(0, this.length);
    const oldest = this.length % this.#ring.length;
    return Buffer.concat([this.#ring.subarray(oldest), this.#ring.subarray(0, oldest)]);
  }
}
