import type { Census, Holding, SpriteRecord } from '../store/roster-records.ts';

/** Of those that operators created or tagged. The others never outnumber the workers' slots. */
export const MAX_KEPT_SPRITES = 200;

export const COLD: Holding = { status: 'cold' };

export function newSprite(name: string, now: Date): SpriteRecord {
  const at = now.toISOString();
  return { name, isKept: false, tags: {}, holding: COLD, failureCount: 0, startedAt: at, updatedAt: at };
}

/** It takes one of its worker's slots, and no other worker may have it. */
export function isHeld({ holding }: SpriteRecord): boolean {
  return holding.status !== 'cold' || holding.activity !== undefined;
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
