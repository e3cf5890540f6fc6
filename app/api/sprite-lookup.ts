import type { SpriteRecord } from '../../lib/features/fleet/records/worker-records.ts';
import { asReconciled } from '../../lib/features/fleet/sprite-state.ts';
import { noSuchSprite } from '../../lib/features/fleet/use-cases/plan.ts';
import type { ApiContext } from './context.ts';
import type { Fleet, Sprite } from './schemas/fleet.ts';

export async function describeFleet({ store }: ApiContext): Promise<Fleet> {
  const census = await store.workerRegistry.census();
  const sprites = asReconciled(census);
  const byState: Fleet['by_state'] = {};
  for (const { holding } of sprites) byState[holding.status] = (byState[holding.status] ?? 0) + 1;
  return {
    total: sprites.length,
    by_state: byState,
    workers: census.workers.map(({ id, host, concurrency, sandbox, isDraining, seenAt }) => ({
      id,
      host,
      concurrency,
      sandbox,
      is_draining: isDraining,
      last_seen_at: seenAt,
    })),
  };
}

export async function requireSprite({ store }: ApiContext, name: string): Promise<Sprite> {
  const { sprite: stored } = await store.workerRegistry.read(name);
  const [sprite] = stored
    ? asReconciled({ workers: await store.workerRegistry.liveWorkers(), sprites: [stored] })
    : [];
  if (!sprite) throw noSuchSprite(name);
  return describeSprite(sprite);
}

export function describeSprite({ name, tags, holding, ...sprite }: SpriteRecord): Sprite {
  return {
    id: name,
    status: holding.status,
    activity: holding.activity ?? null,
    worker: sprite.worker ?? null,
    repo: tags.repo ?? holding.repository?.name ?? null,
    run_id: holding.runId ?? null,
    is_reserved: holding.isReserved ?? false,
    goes_cold_at: holding.coldAt ?? null,
    tags,
    failure_count: sprite.failureCount,
    last_error: sprite.lastError ?? null,
    last_observed_at: sprite.observedAt ?? null,
    started_at: sprite.startedAt,
    updated_at: sprite.updatedAt,
  };
}
