import { cut } from '../messages/text/markdown.ts';

export const GAP: string = '[Lines were left out here.]';
const GAP_BYTES = GAP.length + 1;
/** What is kept around a line that tells of a failure. */
const AROUND = { before: 2, after: 12 };
const MAX_LINE_BYTES = 1000;

/** A step's command, and how compilers and test runners begin to tell of a failure. */
const TELLING =
  /^(?:##\[group\])?Run |##\[error\]|(?:FAIL|FAILED|FAILURE|ERROR|Traceback|not ok)\b|(?:Error|Exception|panic|fatal):|error(?:\[\w{1,9}\]| TS\d{1,5})?:|panicked at|[✖✗✕●]/;

/** Takes a log of any length, line by line. Keeps the lines around its first errors, and its end. */
export class LogDigest {
  readonly #maxBytes: number;
  readonly #early: string[] = [];
  #earlyBytes = 0;
  #late: string[] = [];
  #lateBytes = 0;
  /** The last lines that were dropped since one was kept. */
  #dropped: string[] = [];
  #stillWanted = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  add(line: string): void {
    this.#late.push(line);
    this.#lateBytes += bytesOf(line);
    if (this.#lateBytes > 2 * this.#maxBytes) this.#shed();
  }

  text(): string {
    this.#shed();
    return [...this.#early, ...(this.#dropped.length > 0 ? [GAP] : []), ...this.#late].join('\n');
  }

  #shed(): void {
    let count = 0;
    for (const line of this.#late) {
      const gap = this.#dropped.length > 0 ? GAP_BYTES : 0;
      if (this.#earlyBytes + gap + this.#lateBytes <= this.#maxBytes) break;
      this.#lateBytes -= bytesOf(line);
      this.#judge(line);
      count++;
    }
    this.#late = this.#late.slice(count);
  }

  #judge(line: string): void {
    this.#stillWanted = TELLING.test(line) ? AROUND.after + 1 : this.#stillWanted - 1;
    if (this.#stillWanted > 0) {
      const hasGap = this.#dropped.length > AROUND.before;
      const lines = [...(hasGap ? [GAP] : []), ...this.#dropped.slice(-AROUND.before), line];
      const bytes = lines.reduce((sum, each) => sum + bytesOf(each), this.#earlyBytes);
      if (bytes <= this.#maxBytes / 2) {
        this.#early.push(...lines);
        this.#earlyBytes = bytes;
        this.#dropped = [];
        return;
      }
    }
    this.#dropped = [...this.#dropped.slice(-AROUND.before), line];
  }
}

/** Redact it first: a secret in a shortened line is not found. */
export function digestOf(log: string, maxBytes: number): string {
  const digest = new LogDigest(maxBytes);
  const lineBytes = Math.min(MAX_LINE_BYTES, Math.floor(maxBytes / 4));
  for (const line of log.split(/\r?\n/)) digest.add(cut(line, lineBytes));
  return digest.text();
}

function bytesOf(line: string): number {
  return Buffer.byteLength(line) + 1;
}
