import { EventEmitter, once } from 'node:events';
import type { Redactor } from '../../../util/redact/redactor.ts';
import { pause } from '../../../util/repeat.ts';
import type { OutputChunk } from '../records/session-record.ts';
import { PendingText } from './text.ts';

type StreamName = OutputChunk['stream'];

const BATCH_MS = 50;
const BACKLOG_CHARACTERS = 64 * 1024;

/** Turns a session's bytes into redacted text, and stores that in batches. */
export class Recorder {
  readonly #redactor: Redactor;
  readonly #texts = { stdin: new PendingText(), stdout: new PendingText(), stderr: new PendingText() };
  readonly #batches = new EventEmitter();
  /** The streams that have text, in the order in which it came. */
  readonly #waiting = new Set<StreamName>();

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  add(stream: StreamName, bytes: Buffer): void {
    this.#texts[stream].add(bytes, performance.now());
    this.#waiting.add(stream);
  }

  /** Resolves when there is room for more. */
  async whenReady(): Promise<void> {
    const { stdout, stderr } = this.#texts;
    if (stdout.length + stderr.length >= BACKLOG_CHARACTERS) await once(this.#batches, 'taken');
  }

  /** Resolves once `over` has aborted and everything is stored. */
  async record(store: (chunks: OutputChunk[]) => Promise<void>, over: AbortSignal): Promise<void> {
    for (let isLast = false; !isLast; ) {
      await pause(BATCH_MS, over);
      isLast = over.aborted;
      const chunks = await Promise.all(
        this.#take(isLast).map(async ({ stream, data }) => ({
          stream,
          data: await this.#redactor.redact(data),
        })),
      );
      if (chunks.length > 0) await store(chunks);
    }
  }

  #take(isLast: boolean): OutputChunk[] {
    // What was typed comes before what answers it.
    const chunks = [...new Set(['stdin', ...this.#waiting, 'stdout', 'stderr'] as const)].map((stream) => {
      const text = this.#texts[stream];
      const data = isLast ? text.takeRest() : text.take(performance.now());
      if (text.length === 0) this.#waiting.delete(stream);
      return { stream, data };
    });
    this.#batches.emit('taken');
    return chunks.filter(({ data }) => data);
  }
}
