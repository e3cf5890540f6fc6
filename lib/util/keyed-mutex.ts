import { once } from 'node:events';

/** Lets one caller at a time work on a key. One that is aborted stops waiting. */
export class KeyedMutex {
  readonly #busy = new Map<string, EventTarget>();

  async take<T>(key: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    for (let other = this.#busy.get(key); other; other = this.#busy.get(key)) {
      await once(other, 'done', { signal }).catch(() => signal.throwIfAborted());
    }
    const holder = new EventTarget();
    this.#busy.set(key, holder);
    try {
      return await work();
    } finally {
      this.#busy.delete(key);
      holder.dispatchEvent(new Event('done'));
    }
  }
}
