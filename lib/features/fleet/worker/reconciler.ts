import { statfs } from 'node:fs/promises';
import { jitteredBackOffMs } from '../../../util/back-off.ts';
import { COLD, isHeld, recovered, withFailure } from '../sprite-state.ts';
import type { HeldSprite } from './held-sprite.ts';
import type { PoolParts, SpritePool } from './sprite-pool.ts';

const VANISHED = "Its workspace or mirror vanished from the worker's disk.";

/** Looks at what a worker's Sprites really hold, records that, and lets go of what should not be held. */
export class Reconciler {
  readonly #pool: SpritePool;
  readonly #parts: PoolParts;

  constructor(pool: SpritePool, parts: PoolParts) {
    this.#pool = pool;
    this.#parts = parts;
  }

  /** A Sprite whose last look failed is left alone until its back-off is over, unless an operator asks. */
  async reconcile({ isAsked = false } = {}): Promise<void> {
    const { workerRegistry, workerId, now } = this.#parts;
    const recorded = (await workerRegistry.sprites()).filter(
      (sprite) => sprite.worker === workerId && isHeld(sprite),
    );
    for (const name of new Set([...this.#pool.all, ...recorded].map((sprite) => sprite.name))) {
      if (isAsked || (this.#pool.find(name)?.nextLookAt ?? 0) <= now().getTime()) await this.lookAt(name);
    }
    await this.#pool.exclusively(() => this.#freeDisk());
  }

  lookAt(name: string): Promise<void> {
    const { workerRegistry, workerId, now } = this.#parts;
    return this.#pool.exclusively(async () => {
      const held = this.#pool.find(name);
      if (held) return this.#inspect(held).catch((error: Error) => this.#backOff(held, error));
      await workerRegistry.update(name, now(), (sprite) =>
        sprite?.worker === workerId ? { ...sprite, holding: COLD, observedAt: now().toISOString() } : sprite,
      );
    });
  }

  async isDiskShort(): Promise<boolean> {
    const { bavail, bsize } = await statfs(this.#parts.folder);
    return bavail * bsize < this.#parts.limits.minFreeBytes;
  }

  async #inspect(held: HeldSprite): Promise<void> {
    const { limits, now } = this.#parts;
    const isIdle = !held.activity && !held.isChanging;
    if (isIdle && now().getTime() - held.usedAt >= limits.idleMs) return this.#pool.close(held);
    if (isIdle && !(await held.isIntact())) return this.#pool.close(held, { error: VANISHED });
    const isOurs = await this.#pool.publish(held, held.failedLooks > 0 ? recovered : undefined);
    Object.assign(held, { failedLooks: 0, nextLookAt: 0 });
    if (isIdle && !isOurs) await this.#pool.close(held);
  }

  async #backOff(held: HeldSprite, { message }: Error): Promise<void> {
    held.nextLookAt = this.#parts.now().getTime() + jitteredBackOffMs(++held.failedLooks, Math.random());
    await this.#pool.publish(held, (sprite) => withFailure(sprite, `It could not be looked at: ${message}`));
  }

  /** Spare Sprites go first, oldest first; then the mirrors and cached setups that nothing is using. */
  async #freeDisk(): Promise<void> {
    const { mirrors, dependencyManager } = this.#parts;
    for (const held of this.#pool.spare) {
      if (!(await this.isDiskShort())) return;
      await this.#pool.close(held, { dropsMirror: true });
    }
    if (!(await this.isDiskShort())) return;
    for (const id of await mirrors.onDisk()) if (!this.#pool.holds(id)) await mirrors.drop(id);
    await dependencyManager.emptyCache();
  }
}
