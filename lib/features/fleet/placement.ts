import type { Assignment } from './records/inboxes.ts';
import type { Census, SpriteRecord, WorkerRecord } from './records/worker-records.ts';
import { isHeld, refersTo, type SpriteRef, takesSlot } from './sprite-state.ts';

/** What a task would like to find. */
export interface Want {
  repository: { id: number; name: string };
  subject: string;
  /** The Sprite that a direct task names. */
  sprite?: SpriteRef;
  /** Of a task that has begun. */
  runId?: string;
}

/** A worker whose disk is short fails work fast, and so would take it all. It leaves it to any that has room. */
export function standsBack(id: string, workers: WorkerRecord[]): boolean {
  return (
    workers.some((worker) => worker.id === id && worker.isDiskShort) &&
    workers.some(({ isDiskShort, isDraining }) => !isDiskShort && !isDraining)
  );
}

/** The workers that can take more work, least loaded first. Among equals, those with an empty slot, then `favourite`. */
export function workersWithRoom(census: Census, favourite?: string): WorkerRecord[] {
  const loadOf = ({ id, concurrency }: WorkerRecord): number =>
    census.sprites.filter(({ worker, holding }) => worker === id && holding.activity).length / concurrency;
  const rankOf = (worker: WorkerRecord): number =>
    2 * Number(hasEmptySlot(worker, census)) + Number(worker.id === favourite);
  return census.workers
    .filter((worker) => !worker.isDraining && !standsBack(worker.id, census.workers) && loadOf(worker) < 1)
    .sort((a, b) => loadOf(a) - loadOf(b) || rankOf(b) - rankOf(a));
}

/** A cold Sprite whose operation is on its way to a worker is about to take a slot there. */
export function withAssigned({ workers, sprites }: Census, assignments: Assignment[]): Census {
  const expected = sprites.map((sprite): SpriteRecord => {
    const worker = assignments.find((assigned) => assigned.sprite === sprite.name)?.worker;
    return worker && !isHeld(sprite)
      ? { ...sprite, worker, holding: { status: 'cold', activity: 'wake' } }
      : sprite;
  });
  return { workers, sprites: expected };
}

/**
 * The worker with the run's unsaved work, or the best idle warm Sprite, or the repository's mirror and cache,
 * or else the least loaded. Nothing that is busy is waited for.
 */
export function chooseWorker(want: Want, census: Census, self: string): string | undefined {
  const open = workersWithRoom(census, self);
  const keeper = open.find(({ unsavedRuns }) => want.runId && unsavedRuns?.includes(want.runId));
  if (keeper) return keeper.id;
  const reachable = open.flatMap(({ id }) => census.sprites.filter(({ worker }) => worker === id));
  const neighbour = reachable.find(
    ({ holding }) => !holding.activity && holding.repository?.id === want.repository.id,
  );
  return (bestWarm(want, reachable) ?? neighbour)?.worker ?? open[0]?.id;
}

/** The Sprite on this worker that a task takes without needing a slot, unless it names a cold one. */
export function chooseWarm(want: Want, sprites: SpriteRecord[], self: string): SpriteRecord | undefined {
  if (sprites.some((sprite) => refersTo(want.sprite, sprite) && !isHeld(sprite))) return undefined;
  return bestWarm(
    want,
    sprites.filter(({ worker }) => worker === self),
  );
}

/** Any worker may take a cold Sprite. One of an operator's serves only a task that names it, or its repository. */
export function chooseCold(want: Want, sprites: SpriteRecord[], self: string): SpriteRecord | undefined {
  const cold = sprites.filter((sprite) => !isHeld(sprite) && mayTake(want, sprite));
  const repository = want.repository.name.toLowerCase();
  return (
    cold.find((sprite) => refersTo(want.sprite, sprite)) ??
    cold.find(({ tags }) => tags.repo?.toLowerCase() === repository) ??
    cold.find(({ isKept, worker }) => !isKept && worker === self) ??
    cold.find(({ isKept }) => !isKept)
  );
}

/** Where a cold Sprite wakes: where it was if there is room, and by preference where nothing must go cold for it. */
export function chooseHome({ worker: home }: SpriteRecord, census: Census): string | undefined {
  const open = workersWithRoom(census, home);
  const spare = open.filter((worker) => hasEmptySlot(worker, census));
  const best = spare.length > 0 ? spare : open;
  return (best.find(({ id }) => id === home) ?? best[0])?.id;
}

function hasEmptySlot({ id, concurrency }: WorkerRecord, { sprites }: Census): boolean {
  return sprites.filter(({ worker, holding }) => worker === id && takesSlot(holding)).length < concurrency;
}

/** The approval of a task that names a Sprite lists that one, so it takes no other of an operator's. */
function mayTake(want: Want, sprite: SpriteRecord): boolean {
  if (sprite.holding.isReserved) return false;
  return !want.sprite || !sprite.isKept || refersTo(want.sprite, sprite);
}

function bestWarm(want: Want, sprites: SpriteRecord[]): SpriteRecord | undefined {
  const { subject, repository } = want;
  const idle = sprites.filter(
    (sprite) => sprite.holding.status === 'warm' && !sprite.holding.activity && mayTake(want, sprite),
  );
  const ofRepository = idle.filter(({ holding }) => holding.repository?.id === repository.id);
  return (
    idle.find((sprite) => refersTo(want.sprite, sprite)) ??
    ofRepository.find(({ holding }) => holding.subject === subject) ??
    ofRepository.find(({ holding }) => !holding.subject) ??
    ofRepository[0]
  );
}
