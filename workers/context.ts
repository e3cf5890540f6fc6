import type { Logger } from 'pino';
import type { Cached } from '../lib/fleet/mirrors.ts';
import type { Site } from '../lib/fleet/site.ts';
import type { SubjectIntent } from '../lib/intent/intent.ts';
import type { Context } from '../lib/requests/context.ts';

export interface WorkerContext extends Context {
  site: Site;
  log: Logger;
  /** Aborts when this worker is to take no more runs. */
  draining: AbortSignal;
  /** Aborts when what is still running is to be interrupted. */
  stopping: AbortSignal;
}

export function mirrorFor({ site, github }: WorkerContext, { payload }: SubjectIntent): Promise<Cached> {
  const { repository } = payload.thread;
  return site.mirrors.of(repository.id, {
    url: payload.repository.cloneUrl,
    token: (access) => github.repository(repository).mintGitToken(access),
  });
}
