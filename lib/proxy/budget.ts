import { EventEmitter, once } from 'node:events';
import type { Meter, Usage } from './meter.ts';
import { Refusal } from './refusal.ts';

/** Why the proxy serves no more requests. */
export type ProxyStop = { kind: 'budget' } | { kind: 'meter-failed'; cause: unknown };

/** Ends an admitted request, with what it spent. */
export type Settle = (usage: Usage | undefined) => Promise<void>;

/**
 * Admits a request only while the budget exceeds the worst case of those under way,
 * so that many requests at once overshoot it no further than one does.
 */
export class Budget {
  readonly #meter: Meter;
  readonly #onStop: (stop: ProxyStop) => void;
  readonly #underWay = new Set<{ heldUsd: number }>();
  readonly #settlements = new EventEmitter();
  #queue: Promise<unknown> = Promise.resolve();
  #stopped = false;

  constructor(meter: Meter, onStop: (stop: ProxyStop) => void) {
    this.#meter = meter;
    this.#onStop = onStop;
  }

  admit(worstCaseUsd: number, signal: AbortSignal): Promise<Settle> {
    const turn = this.#queue.then(() => this.#admitNext(worstCaseUsd, signal));
    this.#queue = turn.catch(() => undefined);
    return turn;
  }

  async #admitNext(worstCaseUsd: number, signal: AbortSignal): Promise<Settle> {
    for (;;) {
      signal.throwIfAborted();
      // Taken before the meter is asked: a request that settles in between is counted twice, never missed.
      const others = [...this.#underWay];
      const remainingUsd = await this.#remainingUsd();
      if (remainingUsd > others.reduce((sum, other) => sum + other.heldUsd, 0)) break;
      if (others.every((other) => this.#underWay.has(other)))
        await once(this.#settlements, 'settled', { signal });
    }
    signal.throwIfAborted();
    const hold = { heldUsd: worstCaseUsd };
    this.#underWay.add(hold);
    return async (usage) => {
      hold.heldUsd = Math.max(hold.heldUsd, usage?.costUsd ?? 0);
      if (usage) await this.#ask(() => this.#meter.record(usage));
      this.#underWay.delete(hold);
      this.#settlements.emit('settled');
    };
  }

  async #remainingUsd(): Promise<number> {
    const remainingUsd = this.#stopped ? undefined : await this.#ask(() => this.#meter.remainingUsd());
    if (!this.#stopped && remainingUsd !== undefined && remainingUsd > 0) return remainingUsd;
    this.#stop({ kind: 'budget' });
    throw new Refusal(402, 'This run may spend no more.');
  }

  async #ask<T>(call: () => Promise<T>): Promise<T | undefined> {
    try {
      return await call();
    } catch (cause) {
      this.#stop({ kind: 'meter-failed', cause });
      return undefined;
    }
  }

  #stop(stop: ProxyStop): void {
    if (this.#stopped) return;
    this.#stopped = true;
    this.#onStop(stop);
  }
}
