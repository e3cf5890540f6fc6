import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Meter, Release, Usage } from './meter.ts';
import { Refusal } from './refusal.ts';

/** Why the proxy serves no more requests. */
export type ProxyStop = { kind: 'budget' } | { kind: 'meter-failed'; cause: unknown };

/** Ends an admitted request, with what it spent. */
type Settle = (usage: Usage | undefined) => Promise<void>;

/** Nothing signals the end of another worker's request, so the meter is polled. */
const ASK_AGAIN_MS = 250;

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

  admit(worstCase: Usage, signal: AbortSignal): Promise<Settle> {
    const admitted = this.#queue.then(() => this.#admitNext(worstCase, signal));
    this.#queue = admitted.catch(() => undefined);
    return admitted;
  }

  async #admitNext(worstCase: Usage, signal: AbortSignal): Promise<Settle> {
    const release = await this.#awaitRoom(worstCase.costUsd, signal);
    // With no price there is no true worst case, so the next request waits for this one.
    const hold = { heldUsd: worstCase.unpriced ? Infinity : worstCase.costUsd };
    this.#underWay.add(hold);
    const settle: Settle = async (usage) => {
      hold.heldUsd = Math.max(hold.heldUsd, usage?.costUsd ?? 0);
      if (usage) await this.#ask(() => this.#meter.record(usage));
      await this.#ask(release);
      this.#underWay.delete(hold);
      this.#settlements.emit('settled');
    };
    if (!signal.aborted) return settle;
    await settle(undefined);
    throw signal.reason;
  }

  async #awaitRoom(worstCaseUsd: number, signal: AbortSignal): Promise<Release> {
    for (;;) {
      signal.throwIfAborted();
      // Taken before the meter is asked: a request that settles in between is counted twice, never missed.
      const others = [...this.#underWay];
      const remainingUsd = await this.#remainingUsd();
      if (remainingUsd > others.reduce((sum, other) => sum + other.heldUsd, 0)) {
        const release = await this.#ask(() => this.#reserve(worstCaseUsd));
        if (release) return release;
        await sleep(ASK_AGAIN_MS, undefined, { signal });
      } else if (others.every((other) => this.#underWay.has(other))) {
        await once(this.#settlements, 'settled', { signal });
      }
    }
  }

  async #reserve(worstCaseUsd: number): Promise<Release | undefined> {
    return this.#meter.reserve ? this.#meter.reserve(worstCaseUsd) : async () => {};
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
