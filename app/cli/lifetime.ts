import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const CLOSE_DEADLINE_MS = 20_000;
/** Under npm, one signal to the process group arrives twice. */
export const ECHO_MS = 1000;

/** What a long-running command has opened, and what ends the command. */
export class Lifetime {
  readonly #closers: { close(): Promise<unknown>; withinMs?: number }[] = [];
  readonly #end = new AbortController();
  /** Aborts when there is to be no drain, or no more of it. */
  readonly #hurry = new AbortController();
  #drain?: { forMs: number; work(cutShort: AbortSignal): Promise<void> };
  #terminatedAt?: number;

  /** Aborts as soon as the command is to end, before anything is closed. */
  readonly ending: AbortSignal = this.#end.signal;

  onClose(close: () => Promise<unknown>, withinMs?: number): void {
    this.#closers.push({ close, withinMs });
  }

  /** After SIGTERM, `work` has so long before anything is closed. */
  onDrain(forMs: number, work: (cutShort: AbortSignal) => Promise<void>): void {
    this.#drain = { forMs, work };
  }

  /** At once, with no drain. With an error, the command fails. */
  readonly end = (error?: Error): void => {
    this.#end.abort(error ?? null);
    this.#hurry.abort(error ?? null);
  };

  /** Runs `start`, waits for the end or a signal, and closes everything, last opened first. */
  async run(start: () => Promise<void>): Promise<void> {
    const { signal } = this.#end;
    // Never `once`: under npm, one Ctrl-C arrives twice.
    for (const name of ['SIGINT', 'SIGHUP']) process.on(name, () => this.end());
    process.on('SIGTERM', () => this.#terminate());
    try {
      // A Ctrl-C also reaches what was being started, and that failure is no news.
      const started = start().catch((error: Error) => this.end(signal.aborted ? undefined : error));
      if (!signal.aborted) await once(signal, 'abort');
      // What is still being opened has to be closed too.
      await waitAWhile(started, 'the start');
      await this.#drainIfAllowed();
      if (this.#hurry.signal.reason) throw this.#hurry.signal.reason;
    } finally {
      await this.#closeAll();
    }
  }

  #terminate(): void {
    this.#terminatedAt ??= performance.now();
    if (performance.now() - this.#terminatedAt > ECHO_MS) this.end();
    else this.#end.abort(null);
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
      await waitAWhile(part.close(), 'closing a part', part.withinMs);
    }
  }
}

/** A worker waits for Redis for ever, and must not hold up the rest when Redis is what failed. */
async function waitAWhile(work: Promise<unknown>, what: string, ms = CLOSE_DEADLINE_MS): Promise<void> {
  const late = sleep(ms, undefined, { ref: false }).then(() => {
    throw new Error(`${what} took over ${ms / 1000} s, and was given up`);
  });
  await Promise.race([work, late]).catch((error: Error) => console.error(`While stopping: ${error.message}`));
}
