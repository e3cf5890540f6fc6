import type { Logger } from 'pino';
import type { SubjectIntent } from '../lib/domain/intent/intent.ts';
import type { Cached } from '../lib/features/fleet/worker/mirrors.ts';
import type { WorkerResources } from '../lib/features/fleet/worker/resources.ts';
import type { Context } from '../lib/requests/context.ts';

export interface WorkerContext extends Context {
  resources: WorkerResources;
  log: Logger;
  /** Aborts when this worker is to take no more runs. */
  draining: AbortSignal;
  /** Aborts when what is still running is to be interrupted. */
  stopping: AbortSignal;
}

export function mirrorFor({ resources, github }: WorkerContext, { payload }: SubjectIntent): Promise<Cached> {
  const { repository } = payload.thread;
  return resources.mirrors.of(repository.id, {
    url: payload.repository.cloneUrl,
    token: (access) => github.repository(repository).mintGitToken(access),
  });
}
