import type { Intent } from '../../domain/intent/intent.ts';
import type { OnSprite } from '../../domain/intent/payload.ts';
import { Refusal } from '../../domain/intent/refusal.ts';
import type { Census, Holding, SpriteRecord } from './records/worker-records.ts';

/** Of those that operators created or tagged. One of the others is made only when none of them is cold. */
export const MAX_KEPT_SPRITES = 200;

export const COLD: Holding = { status: 'cold' };

/** A name is free again after a deletion. Without `startedAt`, this means whichever Sprite has the name. */
export interface SpriteRef {
  name: string;
  startedAt?: string;
}

export function refOf({ sprite, spriteStartedAt }: OnSprite): SpriteRef {
  return { name: sprite, startedAt: spriteStartedAt };
}

export function refersTo(ref: SpriteRef | undefined, sprite: SpriteRef | undefined): boolean {
  if (!ref || ref.name !== sprite?.name) return false;
  return !ref.startedAt || !sprite.startedAt || ref.startedAt === sprite.startedAt;
}

/** A request that has only a name cannot mean a Sprite that was made after it. */
export function wasAskedFor(sprite: SpriteRecord, request: OnSprite, { log }: Pick<Intent, 'log'>): boolean {
  if (request.spriteStartedAt) return refersTo(refOf(request), sprite);
  return sprite.startedAt <= (log[0]?.timestamp ?? '');
}

export function replaced(name: string): Refusal {
  return new Refusal(
    'SPRITE_NOT_FOUND',
    `The Sprite ${name} that this was asked for is gone. The one that has its name now was left alone.`,
  );
}

export function newSprite(name: string, now: Date): SpriteRecord {
  const at = now.toISOString();
  return { name, isKept: false, tags: {}, holding: COLD, failureCount: 0, startedAt: at, updatedAt: at };
}

/** Its worker has something of it, and no other worker may have it. */
export function isHeld({ holding }: SpriteRecord): boolean {
  return holding.status !== 'cold' || holding.activity !== undefined;
}

/** A reserved Sprite needs only disk between its commands, so it never keeps a task waiting. */
export function takesSlot({ status, activity, isReserved }: Holding): boolean {
  return activity !== undefined || (status !== 'cold' && !isReserved);
}

export function withFailure(sprite: SpriteRecord, error: string): SpriteRecord {
  return { ...sprite, failureCount: sprite.failureCount + 1, lastError: error };
}

export function recovered(sprite: SpriteRecord): SpriteRecord {
  return { ...sprite, failureCount: 0, lastError: undefined };
}

/** What is left of a Sprite when its worker is gone. An orderly stop has no `error`. */
export function orphaned(sprite: SpriteRecord, error: string | undefined): SpriteRecord | undefined {
  if (!sprite.isKept) return undefined;
  const counted = error && isHeld(sprite) ? withFailure(sprite, error) : sprite;
  return { ...counted, worker: undefined, holding: COLD };
}

export function deathOf(workerId: string): string {
  return `Its worker ${workerId} stopped answering.`;
}

/** The Sprites as reconciliation will leave them. If the last worker has died, none is there to do it. */
export function asReconciled({ workers, sprites }: Census): SpriteRecord[] {
  return sprites.flatMap((sprite) => {
    const { worker } = sprite;
    return worker && !workers.some(({ id }) => id === worker)
      ? (orphaned(sprite, deathOf(worker)) ?? [])
      : sprite;
  });
}

export function firstFreeName(taken: string[]): string {
  let number = 1;
  while (taken.includes(`sprite-${number}`)) number++;
  return `sprite-${number}`;
}
