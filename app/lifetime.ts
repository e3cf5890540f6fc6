import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const CLOSE_DEADLINE_MS = 20_000;

/** The parts that something long-running has opened, and the ways to end it. */
export class Lifetime {
  readonly #closers: { close(): Promise<unknown>; withinMs?: number }[] = [];
  readonly #end = new AbortController();
  /** Aborts when there is to be no drain, or no more of it. */
  readonly #hurry = new AbortController();
  readonly #warn: (message: string) => void;
  #drain?: { forMs: number; work(cutShort: AbortSignal): Promise<void> };

  /** Aborts as soon as the end is asked for, before anything is closed. */
  readonly ending: AbortSignal = this.#end.signal;

  constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  onClose(close: () => Promise<unknown>, withinMs?: number): void {
    this.#closers.push({ close, withinMs });
  }

  /** After `drain`, `work` has so long before anything is closed. */
  onDrain(forMs: number, work: (cutShort: AbortSignal) => Promise<void>): void {
    this.#drain = { forMs, work };
  }

  /** At once, with no drain. With an error, `run` fails. */
  readonly end = (error?: Error): void => {
    this.#end.abort(error ?? null);
    this.#hurry.abort(error ?? null);
  };

  /** Ends once the running work has finished, or has had its time. */
  readonly drain = (): void => this.#end.abort(null);

  /** Runs `start`, waits for the end, and closes everything, last opened first. */
  async run(start: () => Promise<unknown>): Promise<void> {
    const { signal } = this.#end;
    try {
      // A Ctrl-C also reaches what was being started, and that failure is not worth reporting.
      const started = start().catch((error: Error) => this.end(signal.aborted ? undefined : error));
      if (!signal.aborted) await once(signal, 'abort');
      // What is still being opened has to be closed too.
      await this.#waitAWhile(started, 'the start');
      await this.#drainIfAllowed();
      if (this.#hurry.signal.reason) throw this.#hurry.signal.reason;
    } finally {
      await this.#closeAll();
    }
  }

  async #drainIfAllowed(): Promise<void> {
    const { signal } = this.#hurry;
    if (!this.#drain?.forMs || signal.aborted) return;
    const timer = setTimeout(() => this.end(), this.#drain.forMs);
    // A drain that waits for Redis does not notice the signal.
    await Promise.race([this.#drain.work(signal), once(signal, 'abort')]).finally(() => clearTimeout(timer));
  }

  async #closeAll(): Promise<void> {
    // A start that was given up may still add to them.
    for (let part = this.#closers.pop(); part; part = this.#closers.pop()) {
      await this.#waitAWhile(part.close(), 'closing a part', part.withinMs);
    }
  }

  /** A worker waits for Redis for ever, and must not hold up the rest when Redis is what failed. */
  async #waitAWhile(work: Promise<unknown>, what: string, ms = CLOSE_DEADLINE_MS): Promise<void> {
    const late = sleep(ms, undefined, { ref: false }).then(() => {
      throw new Error(`${what} took over ${ms / 1000} s, and was given up`);
    });
    await Promise.race([work, late]).catch((error: Error) => this.#warn(`While stopping: ${error.message}`));
  }
}
