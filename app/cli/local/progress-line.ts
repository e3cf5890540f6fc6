import { styleText } from 'node:util';
import { duration } from '../../../lib/domain/messages/text/format.ts';

const FRAMES = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];
const FRAME_MS = 100;
const MOMENT_MS = 1000;
const ERASE = '\r\x1b[K';
/** The terminal cuts the line at its edge, since only it knows how wide each character is. */
const unwrapped = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;

/** The last line of a terminal, drawn over and over. A step that was no mere moment stays above it, with its time. */
export class ProgressLine {
  readonly #stream: NodeJS.WriteStream;
  #step?: { label: string; detail: string; since: number; timer: NodeJS.Timeout };

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
  }

  begin(label: string): void {
    this.end();
    const timer = setInterval(() => this.#draw(), FRAME_MS).unref();
    this.#step = { label, detail: '', since: Date.now(), timer };
    this.#draw();
  }

  describe(detail: string): void {
    if (this.#step) this.#step.detail = detail;
  }

  erase(): void {
    if (this.#step) this.#stream.write(ERASE);
  }

  end(): void {
    if (!this.#step) return;
    const { label, since, timer } = this.#step;
    clearInterval(timer);
    this.#step = undefined;
    const ms = Date.now() - since;
    this.#stream.write(ERASE + (ms < MOMENT_MS ? '' : `${this.#dim(`· ${label}, ${duration(ms)}`)}\n`));
  }

  #draw(): void {
    if (!this.#step) return;
    const { label, detail, since } = this.#step;
    const ms = Date.now() - since;
    const frame = FRAMES[Math.floor(ms / FRAME_MS) % FRAMES.length];
    this.#stream.write(ERASE + unwrapped(`${frame} ${label}  ${this.#dim(`${duration(ms)}  ${detail}`)}`));
  }

  #dim(text: string): string {
    return styleText('dim', text, { stream: this.#stream });
  }
}
