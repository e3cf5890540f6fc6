import { Refusal } from '../../../domain/intent/refusal.ts';
import type { PreparedCheckout } from '../../../task/pipeline/prepare/prepared.ts';
import { chooseCold, chooseWarm, type Want } from '../placement.ts';
import {
  firstFreeName,
  recovered,
  refersTo,
  replaced,
  type SpriteRef,
  withFailure,
} from '../sprite-state.ts';
import type { HeldSprite } from './held-sprite.ts';
import type { Fill, PoolParts, SpritePool } from './sprite-pool.ts';

const BUSY_WITH = { task: 'is running a task', exec: 'is running a command', wake: 'is waking' };

/** Lends a worker's Sprites to tasks and operations, one at a time each. */
export class Sprites {
  readonly #pool: SpritePool;
  readonly #parts: PoolParts;

  constructor(pool: SpritePool, parts: PoolParts) {
    this.#pool = pool;
    this.#parts = parts;
  }

  get hasRoom(): boolean {
    return this.#pool.hasRoom;
  }

  /** Undefined while every slot is busy. The run calls `readyFor`, which may take long, before it uses the Sprite. */
  claimForTask(want: Want): Promise<HeldSprite | undefined> {
    const pool = this.#pool;
    const { workerRegistry, workerId } = this.#parts;
    const fill: Fill = (held) => {
      held.activity = 'task';
      this.assignRepository(held, want.repository);
    };
    return pool.exclusively(async () => {
      if (!pool.hasRoom) return undefined;
      const warm = chooseWarm(want, await workerRegistry.sprites(), workerId);
      const held = pool.spare.find(({ name }) => name === warm?.name);
      // A new Sprite beside it has the same mirror and cache, and spares the other request's checkout.
      const isSpared =
        held?.subject && held.subject !== want.subject && !refersTo(want.sprite, held) && !pool.isFull;
      if (held && !isSpared) return this.#occupy(held, fill);
      await pool.makeRoom();
      return this.#openFor(want, fill);
    });
  }

  /** Records what its claimant has changed. */
  async announce(held: HeldSprite): Promise<void> {
    await this.#pool.exclusively(() => this.#pool.publish(held));
  }

  /** For a wake or a command. Undefined for a wake that has nothing to do, since the Sprite is running. */
  claim(ref: SpriteRef, activity: 'wake' | 'exec'): Promise<HeldSprite | undefined> {
    const { name } = ref;
    const pool = this.#pool;
    const fill: Fill = (held) => void Object.assign(held, { activity, isFresh: !pool.find(name) });
    return pool.exclusively(async () => {
      const held = await this.#heldFor(ref);
      if (held?.activity && activity === 'wake') return undefined;
      if (held?.activity) throw new Refusal('INVALID_STATE', `${name} ${BUSY_WITH[held.activity]}.`);
      if (!this.#hasRoomFor(held))
        throw new Refusal('UNAVAILABLE', `Every slot on the worker of ${name} is busy.`);
      if (!held || held.isReserved) await pool.makeRoom();
      if (held) {
        await held.settle();
        if (!(await held.isIntact())) await held.empty();
        return this.#occupy(held, fill);
      }
      const opened = await pool.open(ref, fill);
      if (!opened) throw new Refusal('INVALID_STATE', `${name} has been deleted, or taken by a task.`);
      return opened;
    });
  }

  /** From now on the repository's mirror stays. */
  assignRepository(held: HeldSprite, repository: Want['repository'] | undefined): void {
    held.repository = repository && { ...repository, mirrorPath: this.#parts.mirrors.pathOf(repository.id) };
  }

  /** Ends a claim. The Sprite stays warm if it holds anything; after a task, that is the mirror and the cache. */
  async release(held: HeldSprite, error?: string): Promise<void> {
    const pool = this.#pool;
    const isTask = held.activity === 'task';
    // A lease that is not returned only keeps a cached setup longer.
    await this.#parts.dependencyManager
      .releaseLease(held.workspace.sandbox, { staysWarm: !isTask })
      .catch(() => undefined);
    const problem = isTask ? await held.empty().catch(({ message }: Error) => message) : error;
    await pool.exclusively(async () => {
      const isWorthKeeping = held.isReserved || ((isTask || held.woken) && !problem);
      const isWarm = isWorthKeeping && (await held.isIntact().catch(() => held.isReserved));
      if (!isWarm) return pool.close(held, { error: problem ?? undefined });
      Object.assign(held, { activity: undefined, runId: undefined, usedAt: this.#parts.now().getTime() });
      await pool.publish(held, (sprite) => (problem ? withFailure(sprite, problem) : recovered(sprite)));
    });
  }

  /** Readies a checkout for a run that may follow, unless that would cost something better. */
  async prepare(want: Want, preparedCheckout: PreparedCheckout): Promise<void> {
    const pool = this.#pool;
    const fill: Fill = (held) => {
      Object.assign(held, { subject: want.subject, preparedCheckout, usedAt: this.#parts.now().getTime() });
      this.assignRepository(held, want.repository);
    };
    const { done } = await pool.exclusively(async (): Promise<{ done?: Promise<void> }> => {
      const held = await this.#spareFor(want, fill);
      // Not awaited here: a large checkout must not hold up the other Sprites.
      return { done: held?.checkOut(preparedCheckout.prepared.checkout) };
    });
    await done;
  }

  /** Frees all that it holds. Harmless on a cold Sprite. */
  sleep(ref: SpriteRef, andThen?: () => Promise<unknown>): Promise<void> {
    return this.#pool.exclusively(async () => {
      const held = await this.#heldFor(ref);
      if (held?.activity)
        throw new Refusal('INVALID_STATE_TRANSITION', `${ref.name} ${BUSY_WITH[held.activity]}.`);
      if (held) await this.#pool.close(held, { dropsMirror: true });
      await andThen?.();
    });
  }

  /** An operation may have waited behind its Sprite's deletion, and its files may have outlived one. */
  async #heldFor(ref: SpriteRef): Promise<HeldSprite | undefined> {
    const { sprite } = await this.#parts.workerRegistry.read(ref.name);
    if (sprite && !refersTo(ref, sprite)) throw replaced(ref.name);
    const held = this.#pool.find(ref.name);
    if (!held || held.activity || refersTo(ref, held)) return held;
    await this.#pool.close(held);
    return undefined;
  }

  /** Tasks may have filled the slots since a person's last command, and must not lock that person out. */
  #hasRoomFor(held: HeldSprite | undefined): boolean {
    if (!held?.isReserved) return held !== undefined || this.#pool.hasRoom;
    return this.#pool.all.filter(({ activity }) => activity === 'exec').length < this.#parts.concurrency;
  }

  /** If this throws, the claimant has nothing to release. */
  async #occupy(held: HeldSprite, fill: Fill): Promise<HeldSprite> {
    fill(held);
    await this.#pool.publish(held).catch((error: Error) => {
      held.activity = undefined;
      throw error;
    });
    return held;
  }

  async #spareFor(want: Want, fill: Fill): Promise<HeldSprite | undefined> {
    const pool = this.#pool;
    const ofRepository = pool.spare.filter(({ repository }) => repository?.id === want.repository.id);
    // The run will take a woken Sprite, whose files must stay until then.
    if (ofRepository.some(({ woken }) => woken)) return undefined;
    const held =
      ofRepository.find(({ subject }) => subject === want.subject) ??
      ofRepository.find(({ subject }) => !subject);
    if (held) {
      fill(held);
      await pool.publish(held);
      return held;
    }
    const expendable = pool.spare.find(({ isKept, woken }) => !isKept && !woken);
    if (pool.isFull && expendable) await pool.close(expendable);
    return pool.isFull ? undefined : this.#openFor(want, fill);
  }

  async #openFor(want: Want, fill: Fill): Promise<HeldSprite> {
    const pool = this.#pool;
    const { workerRegistry, workerId } = this.#parts;
    for (;;) {
      const sprites = await workerRegistry.sprites();
      const unopened = sprites.filter(({ name }) => !pool.find(name));
      const cold = chooseCold(want, unopened, workerId);
      const name = firstFreeName([...sprites, ...pool.all].map((taken) => taken.name));
      const held = await pool.open(cold ?? { name }, fill, { isNew: !cold });
      if (held) return held;
    }
  }
}
