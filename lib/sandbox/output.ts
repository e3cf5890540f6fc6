import { StringDecoder } from 'node:string_decoder';
import type { SandboxCommand } from './sandbox.ts';

const STDERR_BYTES = 64 * 1024;

/** Keeps what a command prints, in bounded memory, and passes on its whole lines. */
export class Output {
  readonly #decoder = new StringDecoder('utf8');
  readonly #stdout: Buffer[] = [];
  readonly #onLine?: (line: string) => void;
  readonly #onBytes?: (chunk: Buffer) => void;
  readonly #onErrorBytes?: (chunk: Buffer) => void;
  #room: number;
  #unfinishedLine = '';
  #stderr = Buffer.alloc(0);

  constructor({ maxOutputBytes, onLine, onBytes, onErrorBytes }: SandboxCommand) {
    this.#room = maxOutputBytes;
    this.#onLine = onBytes ? undefined : onLine;
    this.#onBytes = onBytes;
    this.#onErrorBytes = onErrorBytes;
  }

  get overflowed(): boolean {
    return this.#room < 0;
  }

  get stdout(): Buffer {
    return Buffer.concat(this.#stdout);
  }

  get stderr(): string {
    return this.#stderr.toString();
  }

  addStdout(chunk: Buffer): void {
    if (this.overflowed) return;
    const kept = this.#whatFits(chunk);
    if (this.#onBytes) this.#onBytes(kept);
    else this.#stdout.push(kept);
    if (!this.#onLine) return;
    const lines = this.#decoder.write(kept).split('\n');
    lines[0] = this.#unfinishedLine + lines[0];
    this.#unfinishedLine = lines.pop() ?? '';
    for (const line of lines) this.#onLine(line);
  }

  addStderr(chunk: Buffer): void {
    this.#stderr = Buffer.concat([this.#stderr, chunk]).subarray(-STDERR_BYTES);
    if (this.#onErrorBytes && !this.overflowed) this.#onErrorBytes(this.#whatFits(chunk));
  }

  /** Passes on a last line that has no line break. */
  finishLine(): void {
    const line = this.#unfinishedLine + this.#decoder.end();
    if (line) this.#onLine?.(line);
  }

  #whatFits(chunk: Buffer): Buffer {
    const kept = chunk.subarray(0, this.#room);
    this.#room -= chunk.length;
    return kept;
  }
}
