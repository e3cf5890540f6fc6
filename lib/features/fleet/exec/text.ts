import { StringDecoder } from 'node:string_decoder';

/** A prompt has no line break, and must show soon. A progress bar never pauses, and must show too. */
const QUIET_MS = 200;
const HELD_MS = 1000;
const HELD_CHARACTERS = 16 * 1024;

const KEY_START = /-----BEGIN [A-Z ]*PRIVATE KEY-----/g;

/** One stream's text on its way to the redactor, which does not know half a secret. */
export class PendingText {
  readonly #decoder = new StringDecoder('utf8');
  #text = '';
  #addedAt = 0;
  #heldSince = 0;

  get length(): number {
    return this.#text.length;
  }

  add(bytes: Buffer, now: number): void {
    if (!this.#text) this.#heldSince = now;
    this.#text += this.#decoder.write(bytes);
    this.#addedAt = now;
  }

  /** Keeps back, for a moment, a line or a private key that is not finished. */
  take(now: number): string {
    const whole = lengthOfWholePart(this.#text);
    if (whole > 0) this.#heldSince = this.#addedAt;
    const isDue =
      now - this.#addedAt >= QUIET_MS ||
      now - this.#heldSince >= HELD_MS ||
      this.#text.length - whole > HELD_CHARACTERS;
    const taken = this.#text.slice(0, isDue ? undefined : whole);
    this.#text = this.#text.slice(taken.length);
    return taken;
  }

  takeRest(): string {
    const rest = this.#text + this.#decoder.end();
    this.#text = '';
    return rest;
  }
}

function lengthOfWholePart(text: string): number {
  const lines = text.slice(0, text.lastIndexOf('\n') + 1);
  const key = [...lines.matchAll(KEY_START)].at(-1);
  return key && !lines.includes('-----END ', key.index)
    ? lines.lastIndexOf('\n', key.index) + 1
    : lines.length;
}
