import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { SandboxProvider } from '../../../infra/sandbox/sandbox.ts';
import type { DependencyManager } from '../../../task/dependencies/dependency-manager.ts';
import type { Settings } from '../../../util/settings/settings.ts';
import type { SpriteRecord } from '../records/worker-records.ts';
import type { WorkerRegistry } from '../records/worker-registry.ts';
import {
  COLD,
  isHeld,
  newSprite,
  refersTo,
  type SpriteRef,
  takesSlot,
  withFailure,
} from '../sprite-state.ts';
import { HeldSprite } from './held-sprite.ts';
import type { Mirrors } from './mirrors.ts';

export interface PoolParts {
  workerId: string;
  /** The worker's own. Its Sprites are in `sprites/`. */
  folder: string;
  concurrency: number;
  limits: Settings['sprites'];
  sandboxes: SandboxProvider;
  mirrors: Mirrors;
  workerRegistry: WorkerRegistry;
  dependencyManager: Pick<DependencyManager, 'releaseLease' | 'emptyCache'>;
  now(): Date;
}

/** Sets a Sprite up for its claimant, before that is published. */
export type Fill = (held: HeldSprite) => void;
type Amendment = (sprite: SpriteRecord) => SpriteRecord;

/** The Sprites that one worker holds, kept in step with the registry. Whoever changes one does so `exclusively`. */
export class SpritePool {
  readonly exclusively: LimitFunction = pLimit(1);
  readonly #parts: PoolParts;
  readonly #sprites = new Map<string, HeldSprite>();

  constructor(parts: PoolParts) {
    this.#parts = parts;
  }

  get all(): HeldSprite[] {
    return [...this.#sprites.values()];
  }

  /** Those that can be taken or closed with no loss to anyone, least recently used first. */
  get spare(): HeldSprite[] {
    return this.all
      .filter(({ activity, isReserved }) => !activity && !isReserved)
      .sort((a, b) => a.usedAt - b.usedAt);
  }

  get isFull(): boolean {
    return this.all.filter(({ holding }) => takesSlot(holding)).length >= this.#parts.concurrency;
  }

  /** For more work, if need be in place of a spare Sprite. */
  get hasRoom(): boolean {
    return this.all.filter(({ activity }) => activity).length < this.#parts.concurrency;
  }

  find(name: string): HeldSprite | undefined {
    return this.#sprites.get(name);
  }

  async makeRoom(): Promise<void> {
    for (const oldest of this.spare) if (this.isFull) await this.close(oldest);
  }

  /** Undefined if another worker got there first, or the Sprite is gone. With `isNew`, the name must be free. */
  async open(ref: SpriteRef, fill: Fill, { isNew = false } = {}): Promise<HeldSprite | undefined> {
    const { name } = ref;
    const { folder, sandboxes, workerRegistry, now } = this.#parts;
    const held = new HeldSprite(name, sandboxes.open(join(folder, 'sprites', name)));
    held.usedAt = now().getTime();
    fill(held);
    const isOurs = await workerRegistry.update(name, now(), (sprite) => {
      if (isNew) return sprite ?? this.#observed(newSprite(name, now()), held);
      return sprite && this.#mayHold(ref, sprite) ? this.#observed(sprite, held) : sprite;
    });
    if (isOurs) this.#sprites.set(name, held);
    return isOurs ? held : undefined;
  }

  /**
   * A worker that was taken for dead gets its Sprites back in this way. False for one that has
   * meanwhile been deleted, or woken elsewhere.
   */
  publish(held: HeldSprite, amend: Amendment = (sprite) => sprite): Promise<boolean> {
    const { workerRegistry, now } = this.#parts;
    return workerRegistry.update(held.name, now(), (stored) => {
      const sprite =
        stored ?? (held.isKept ? undefined : newSprite(held.name, new Date(held.startedAt ?? now())));
      return sprite && this.#mayHold(held, sprite) ? amend(this.#observed(sprite, held)) : stored;
    });
  }

  /** The Sprite goes cold. With `dropsMirror`, its repository's mirror goes too, unless another has use for it. */
  async close(
    held: HeldSprite,
    { error, dropsMirror }: { error?: string; dropsMirror?: boolean } = {},
  ): Promise<void> {
    const { workerId, workerRegistry, mirrors, dependencyManager, now } = this.#parts;
    const id = held.repository?.id;
    this.#sprites.delete(held.name);
    let problem = error;
    try {
      await dependencyManager.releaseLease(held.workspace.sandbox);
      await held.empty();
      if (dropsMirror && id !== undefined && !this.holds(id)) await mirrors.drop(id);
    } catch (thrown) {
      problem ??= `Its files could not be deleted: ${(thrown as Error).message}`;
    }
    await workerRegistry.update(held.name, now(), (sprite) => {
      if (sprite?.worker !== workerId) return sprite;
      const cold = { ...sprite, holding: COLD, observedAt: now().toISOString() };
      return problem ? withFailure(cold, problem) : cold;
    });
  }

  holds(repositoryId: number): boolean {
    return this.all.some(({ repository }) => repository?.id === repositoryId);
  }

  #mayHold(ref: SpriteRef, sprite: SpriteRecord): boolean {
    return refersTo(ref, sprite) && (sprite.worker === this.#parts.workerId || !isHeld(sprite));
  }

  #observed(sprite: SpriteRecord, held: HeldSprite): SpriteRecord {
    const { workerId, limits, now } = this.#parts;
    Object.assign(held, { isKept: sprite.isKept, startedAt: sprite.startedAt });
    const coldAt = held.activity ? undefined : new Date(held.usedAt + limits.idleMs).toISOString();
    return {
      ...sprite,
      worker: workerId,
      holding: { ...held.holding, coldAt },
      observedAt: now().toISOString(),
    };
  }
}
