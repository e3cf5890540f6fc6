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
import type { Mirrors } from './mirrors.ts';
import { Slot } from './slot.ts';

export interface SlotsParts {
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

type Amendment = (sprite: SpriteRecord) => SpriteRecord;

/** Keeps one worker's slots and the registry in step. Whoever changes a slot does so `inTurn`. */
export class Slots {
  readonly inTurn: LimitFunction = pLimit(1);
  readonly #parts: SlotsParts;
  readonly #slots = new Map<string, Slot>();

  constructor(parts: SlotsParts) {
    this.#parts = parts;
  }

  get all(): Slot[] {
    return [...this.#slots.values()];
  }

  /** Those that can be taken or closed with no loss to anyone, least recently used first. */
  get spare(): Slot[] {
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

  find(name: string): Slot | undefined {
    return this.#slots.get(name);
  }

  async makeRoom(): Promise<void> {
    for (const oldest of this.spare) if (this.isFull) await this.close(oldest);
  }

  /** Undefined if another worker got there first, or the Sprite is gone. With `isNew`, the name must be free. */
  async open(ref: SpriteRef, fill: (slot: Slot) => void, { isNew = false } = {}): Promise<Slot | undefined> {
    const { name } = ref;
    const { folder, sandboxes, workerRegistry, now } = this.#parts;
    const slot = new Slot(name, sandboxes.open(join(folder, 'sprites', name)));
    slot.usedAt = now().getTime();
    fill(slot);
    const isOurs = await workerRegistry.update(name, now(), (sprite) => {
      if (isNew) return sprite ?? this.#observed(newSprite(name, now()), slot);
      return sprite && this.#mayHold(ref, sprite) ? this.#observed(sprite, slot) : sprite;
    });
    if (isOurs) this.#slots.set(name, slot);
    return isOurs ? slot : undefined;
  }

  /**
   * A worker that was taken for dead gets its Sprites back in this way. False for one that has
   * meanwhile been deleted, or woken elsewhere.
   */
  publish(slot: Slot, amend: Amendment = (sprite) => sprite): Promise<boolean> {
    const { workerRegistry, now } = this.#parts;
    return workerRegistry.update(slot.name, now(), (stored) => {
      const sprite =
        stored ?? (slot.isKept ? undefined : newSprite(slot.name, new Date(slot.startedAt ?? now())));
      return sprite && this.#mayHold(slot, sprite) ? amend(this.#observed(sprite, slot)) : stored;
    });
  }

  /** The Sprite goes cold. With `dropsMirror`, its repository's mirror goes too, unless another has use for it. */
  async close(
    slot: Slot,
    { error, dropsMirror }: { error?: string; dropsMirror?: boolean } = {},
  ): Promise<void> {
    const { workerId, workerRegistry, mirrors, now } = this.#parts;
    const id = slot.repository?.id;
    this.#slots.delete(slot.name);
    let problem = error;
    try {
      await slot.empty();
      if (dropsMirror && id !== undefined && !this.holds(id)) await mirrors.drop(id);
    } catch (fault) {
      problem ??= `Its files could not be deleted: ${(fault as Error).message}`;
    }
    await workerRegistry.update(slot.name, now(), (sprite) => {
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

  #observed(sprite: SpriteRecord, slot: Slot): SpriteRecord {
    const { workerId, limits, now } = this.#parts;
    Object.assign(slot, { isKept: sprite.isKept, startedAt: sprite.startedAt });
    const coldAt = slot.activity ? undefined : new Date(slot.usedAt + limits.idleMs).toISOString();
    return {
      ...sprite,
      worker: workerId,
      holding: { ...slot.holding, coldAt },
      observedAt: now().toISOString(),
    };
  }
}
