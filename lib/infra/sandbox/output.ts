import { StringDecoder } from 'node:string_decoder';
import type { SandboxCommand } from './sandbox.ts';
import { Tail } from './tail.ts';

const STDERR_BYTES = 64 * 1024;
/** In characters. Parsed, a line can take many times its size. */
const LONGEST_LINE = 2 * 1024 * 1024;

/** Keeps what a command prints, in bounded memory, and passes on its whole lines. */
export class Output {
  readonly #decoder = new StringDecoder('utf8');
  readonly #stdout: Buffer[] = [];
  readonly #command: SandboxCommand;
  readonly #stderr = new Tail(STDERR_BYTES);
  #room: number;
  /** Undefined while one that is too long is passed over. */
  #unfinishedLine: string | undefined = '';

  constructor(command: SandboxCommand) {
    this.#command = command;
    this.#room = command.maxOutputBytes;
  }

  get overflowed(): boolean {
    return this.#room < 0;
  }

  get stdout(): Buffer {
    return Buffer.concat(this.#stdout);
  }

  get stderr(): string {
    return this.#stderr.bytes.toString();
  }

  addStdout(chunk: Buffer): void {
    if (this.overflowed) return;
    const kept = this.#whatFits(chunk);
    if (this.#command.onBytes) this.#command.onBytes(kept);
    else this.#stdout.push(kept);
    if (!this.#command.onLine) return;
    const [rest = '', ...starts] = this.#decoder.write(kept).split('\n');
    this.#addToLine(rest);
    for (const start of starts) {
      if (this.#unfinishedLine !== undefined) this.#command.onLine(this.#unfinishedLine);
      this.#unfinishedLine = start;
    }
  }

  addStderr(chunk: Buffer): void {
    this.#stderr.add(chunk);
    if (this.#command.onErrorBytes && !this.overflowed) this.#command.onErrorBytes(this.#whatFits(chunk));
  }

  /** Passes on a last line that has no line break. */
  finishLine(): void {
    this.#addToLine(this.#decoder.end());
    if (this.#unfinishedLine) this.#command.onLine?.(this.#unfinishedLine);
  }

  #addToLine(text: string): void {
    const line = this.#unfinishedLine?.concat(text);
    this.#unfinishedLine = line !== undefined && line.length <= LONGEST_LINE ? line : undefined;
  }

  #whatFits(chunk: Buffer): Buffer {
    const kept = chunk.subarray(0, this.#room);
    this.#room -= chunk.length;
    return kept;
  }
}
