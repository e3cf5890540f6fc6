import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const CLOSE_DEADLINE_MS = 20_000;

/** What a long-running command has opened, and what ends the command. */
export class Lifetime {
  readonly #closers: (() => Promise<unknown>)[] = [];
  readonly #end = new AbortController();

  /** Aborts as soon as the command is to end, before anything is closed. */
  readonly ending: AbortSignal = this.#end.signal;

  onClose(close: () => Promise<unknown>): void {
    this.#closers.unshift(close);
  }

  /** With an error, the command fails. */
  readonly end = (error?: Error): void => this.#end.abort(error ?? null);

  /** Runs `start`, waits for the end or a signal, and closes everything, last opened first. */
  async run(start: () => Promise<void>): Promise<void> {
    const { signal } = this.#end;
    // Never `once`: under npm, one Ctrl-C arrives twice.
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => this.end());
    try {
      // A Ctrl-C also reaches what was being started, and that failure is no news.
      await start().catch(this.end);
      if (!signal.aborted) await once(signal, 'abort');
      if (signal.reason) throw signal.reason;
    } finally {
      await this.#closeAll();
    }
  }

  async #closeAll(): Promise<void> {
    for (const close of this.#closers) {
      // A worker waits for Redis for ever, and must not hold up the rest when Redis is what failed.
      const late = sleep(CLOSE_DEADLINE_MS, undefined, { ref: false });
      await Promise.race([close(), late]).catch((error: Error) =>
        console.error(`While stopping: ${error.message}`),
      );
    }
  }
}
