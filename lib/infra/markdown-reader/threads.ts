import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { packagePath } from '../../util/package.ts';
import type { Kind, ReadRequest, Result } from './read.ts';

const MAX_THREADS = 4;
const IDLE_MS = 10_000;
const POLL_MS = 50;
const MEMORY = { maxOldGenerationSizeMb: 256, maxYoungGenerationSizeMb: 16 };

export interface Attempt<T> {
  /** Absent if the text took too much time, memory or stack. */
  done?: { result: T };
  spentMs: number;
}

/** Reads texts off the event loop, on threads that are started as needed and end when idle. */
export class Threads {
  readonly #limit = pLimit(MAX_THREADS);
  readonly #idle = new Map<Worker, NodeJS.Timeout>();

  attempt<K extends Kind>(reading: ReadRequest<K>, limitMs: number): Promise<Attempt<Result<K>>> {
    return this.#limit(async () => {
      const thread = this.#takeIdle() ?? (await startThread());
      const spentMs = startStopwatch();
      const overtime = new AbortController();
      const watch = setInterval(() => spentMs() > limitMs && overtime.abort(), POLL_MS);
      try {
        thread.postMessage(reading);
        const [result] = await once(thread, 'message', { signal: overtime.signal });
        this.#keepIdle(thread);
        return { done: { result }, spentMs: spentMs() };
      } catch (error) {
        await thread.terminate();
        if (overtime.signal.aborted || isExhaustion(error)) return { spentMs: spentMs() };
        throw error;
      } finally {
        clearInterval(watch);
      }
    });
  }

  /** The one that was used last, so that the others come to an end. */
  #takeIdle(): Worker | undefined {
    const [thread, timer] = [...this.#idle].at(-1) ?? [];
    clearTimeout(timer);
    if (thread) this.#idle.delete(thread);
    return thread;
  }

  #keepIdle(thread: Worker): void {
    thread.unref();
    this.#idle.set(
      thread,
      setTimeout(() => this.#idle.delete(thread) && thread.terminate(), IDLE_MS).unref(),
    );
  }
}

async function startThread(): Promise<Worker> {
  // Always from the build, since a thread cannot load TypeScript.
  const main = packagePath('dist', 'lib', 'infra', 'markdown-reader', 'thread-main.js');
  const thread = new Worker(main, { env: {}, execArgv: [], resourceLimits: MEMORY });
  // A thread can fail just as it is given up, when nothing else listens.
  thread.on('error', () => {});
  await once(thread, 'message');
  return thread;
}

/**
 * Leaves out the time in which other programs had the processor, so that a busy machine refuses no more than
 * an idle one. Node 20 does not tell one thread's processor time, but neither of these can be less.
 */
function startStopwatch(): () => number {
  const [startedAt, usage] = [performance.now(), process.cpuUsage()];
  return () => {
    const { user, system } = process.cpuUsage(usage);
    return Math.min(performance.now() - startedAt, (user + system) / 1000);
  };
}

function isExhaustion(error: unknown): boolean {
  return error instanceof RangeError || (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY';
}
