import type { Operation } from '../../../domain/intent/payload.ts';
import { Refusal } from '../../../domain/intent/refusal.ts';
import { chooseHome } from '../placement.ts';
import type { Census, SpriteRecord } from '../records/worker-records.ts';
import { isHeld, MAX_KEPT_SPRITES, newSprite } from '../sprite-state.ts';
import { mergeTags, tagsProblem } from '../tags.ts';

export type SpriteOperation = Extract<Operation, { sprite: string }>;

/** What an operation is planned from. */
export interface Facts {
  sprite: SpriteRecord | undefined;
  census: Census;
  /** The worker that is assigned earlier operations on this Sprite. */
  busyWorker?: string;
  now: Date;
}

/** What to do about an operation. `sprite` is the record afterwards. It is either done with that, or goes to a worker. */
export type Plan = { sprite: SpriteRecord | undefined } & (
  | { output: Record<string, unknown> }
  | { worker: string }
);

export function noSuchSprite(name: string): Refusal {
  return new Refusal('SPRITE_NOT_FOUND', `There is no Sprite named ${name.slice(0, 100)}.`);
}

/** Decides what becomes of an operation on a Sprite, or why it cannot be done. */
export function planOperation(operation: SpriteOperation, facts: Facts): Plan | Refusal {
  const { sprite, census, busyWorker, now } = facts;
  const name = operation.sprite;
  if (operation.name === 'create') {
    if (sprite) return new Refusal('SPRITE_ALREADY_EXISTS', `A Sprite named ${name} exists already.`);
    const created = newSprite(name, now);
    return keep({ ...created, worker: chooseHome(created, census) }, operation.tags, census);
  }
  if (!sprite) return noSuchSprite(name);
  if (operation.name === 'tag') return keep(sprite, operation.tags, census);

  // Following earlier operations to their worker keeps them in order.
  const holder = isHeld(sprite) ? sprite.worker : busyWorker;
  const isOnTask = sprite.holding.activity === 'task';
  switch (operation.name) {
    case 'wake':
    case 'exec': {
      const workers = census.workers.filter(({ sandbox }) => operation.name === 'wake' || sandbox !== 'none');
      const worker = holder ?? chooseHome(sprite, { ...census, workers });
      if (!worker)
        return new Refusal('UNAVAILABLE', 'No worker has a free slot. Try again when a run has ended.');
      return { sprite: { ...sprite, worker }, worker };
    }
    case 'reconcile':
      return sprite.worker ? { sprite, worker: sprite.worker } : { sprite, output: { status: 'cold' } };
    case 'end-session':
      return holder ? { sprite, worker: holder } : { sprite, output: {} };
    case 'sleep':
    case 'delete':
      if (isOnTask)
        return new Refusal('INVALID_STATE_TRANSITION', `${name} is running a task. Cancel its Intent first.`);
      if (holder) return { sprite, worker: holder };
      return operation.name === 'sleep'
        ? { sprite, output: { status: 'cold' } }
        : { sprite: undefined, output: { deleted: true } };
  }
}

function keep(sprite: SpriteRecord, changes: Record<string, string>, { sprites }: Census): Plan | Refusal {
  const tags = mergeTags(sprite.tags, changes);
  const problem = tagsProblem(tags);
  if (problem) return new Refusal('INVALID_TAGS', problem);
  if (!sprite.isKept && sprites.filter(({ isKept }) => isKept).length >= MAX_KEPT_SPRITES)
    return new Refusal(
      'INVALID_STATE',
      `Operators have ${MAX_KEPT_SPRITES} Sprites already. Delete one first.`,
    );
  return { sprite: { ...sprite, isKept: true, tags }, output: { tags } };
}
