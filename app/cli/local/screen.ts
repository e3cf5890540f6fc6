import { relative } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { styleText } from 'node:util';
import { revealed } from '../../../lib/domain/messages/plan/plan.ts';
import { shellWord } from '../../../lib/domain/messages/text/format.ts';
import type { Reporter } from '../../../lib/local/project.ts';
import { ProgressLine } from './progress-line.ts';

const TYPE_AHEAD_MS = 50;

/** One at a time: given a list, Node 20 would ignore NO_COLOR and pipes. */
export type Style = 'bold' | 'red' | 'yellow' | 'green' | 'cyan';

/** A process's standard streams, and the variables that describe its terminal. */
export type Streams = Pick<NodeJS.Process, 'stdin' | 'stdout' | 'stderr' | 'env'>;

/** Results go to stdout, and all else to stderr. No text can pass an escape sequence to the terminal. */
export class Screen implements Reporter {
  readonly hasTerminal: boolean;
  readonly #cwd: string;
  readonly #io: Streams;
  readonly #progress?: ProgressLine;

  constructor(cwd: string, io: Streams) {
    this.#cwd = cwd;
    this.#io = io;
    this.hasTerminal = Boolean(io.stdin.isTTY && io.stdout.isTTY);
    if (io.stderr.isTTY && io.env.TERM !== 'dumb') this.#progress = new ProgressLine(io.stderr);
  }

  print(text: string, style?: Style): void {
    this.#write(this.#io.stdout, text, style);
  }

  json(value: unknown): void {
    this.#io.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
  }

  note(text: string): void {
    this.#write(this.#io.stderr, text);
  }

  warn(text: string): void {
    this.#write(this.#io.stderr, `warning: ${flat(text)}`, 'yellow');
  }

  fail(text: string): void {
    this.#write(this.#io.stderr, `lathe: ${flat(text)}`, 'red');
  }

  /** On a terminal it stays in sight, and moves, until the next one or `rest`. */
  step(label: string): void {
    if (this.#progress) this.#progress.begin(label);
    else this.note(label);
  }

  /** What goes on within the step. Only a terminal shows it. */
  detail(text: string): void {
    this.#progress?.describe(harmless(flat(text)));
  }

  rest(): void {
    this.#progress?.end();
  }

  /** Undefined after Ctrl-C or Ctrl-D. */
  async ask(question: string): Promise<string | undefined> {
    this.rest();
    await dropTypeAhead(this.#io.stdin);
    const lines = createInterface({ input: this.#io.stdin, output: this.#io.stdout });
    const closed = new Promise<undefined>((resolve) => lines.once('close', () => resolve(undefined)));
    const typed = await Promise.race([lines.question(`${question} `).catch(() => undefined), closed]);
    lines.close();
    if (typed === undefined) this.print('');
    return typed?.trim();
  }

  async confirm(question: string): Promise<boolean> {
    return /^y(es)?$/i.test((await this.ask(`${question} [y/N]`))?.normalize('NFKC') ?? '');
  }

  /** As the user would type it here. */
  path(absolute: string): string {
    const path = relative(this.#cwd, absolute) || '.';
    return /^[\p{L}\p{N}_./-]+$/u.test(path) ? path : shellWord(path);
  }

  #write(stream: NodeJS.WriteStream, text: string, style?: Style): void {
    this.#progress?.erase();
    stream.write(`${style ? styleText(style, harmless(text), { stream }) : harmless(text)}\n`);
  }
}

/** What was typed before a question was shown is no answer to it. */
async function dropTypeAhead(stdin: NodeJS.ReadStream): Promise<void> {
  stdin.setRawMode(true).resume();
  await setTimeout(TYPE_AHEAD_MS);
  await setImmediate();
}

function harmless(text: string): string {
  return revealed(text.replace(/\r\n?/g, '\n'));
}

function flat(text: string): string {
  return text.trim().replace(/(?<!\s)\s*[\r\n]\s*/g, ' ');
}
