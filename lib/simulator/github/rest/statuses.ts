import { identified, type Json } from '../json/accounts.ts';
import { repositoryJson, repositoryUrls } from '../json/repositories.ts';
import type { CommitStatus } from '../state.ts';
import { type Call, type Reply, type Routes, repositoryOf } from './call.ts';
import { commitOf } from './checks.ts';
import { pageOf } from './paging.ts';

function combinedState(statuses: CommitStatus[]): string {
  if (statuses.some(({ state }) => state === 'failure' || state === 'error')) return 'failure';
  return statuses.length > 0 && statuses.every(({ state }) => state === 'success') ? 'success' : 'pending';
}

export const statusRoutes = {
  /** Only the newest status of each context counts. */
  async 'repos/get-combined-status-for-ref'(call: Call): Promise<Reply> {
    const repository = repositoryOf(call, 'statuses', 'read');
    const sha = await commitOf(repository, call.param('ref'));
    const { api } = repositoryUrls(call.world, repository);
    const onCommit = repository.statuses.filter((status) => status.sha === sha);
    const newest = [...new Map(onCommit.map((status) => [status.context.toLowerCase(), status])).values()];
    const statusJson = ({ id, context, state, description, targetUrl, createdAt }: CommitStatus): Json => ({
      ...identified('Status', id),
      ...{ context, state, description: description ?? null, target_url: targetUrl ?? null },
      ...{ url: `${api}/statuses/${sha}`, avatar_url: null, created_at: createdAt, updated_at: createdAt },
    });
    const { body, headers } = await pageOf(call, newest, statusJson, 'statuses');
    const combined = {
      ...{ sha, state: combinedState(newest), repository: repositoryJson(call.world, repository) },
      ...{ commit_url: `${api}/commits/${sha}`, url: `${api}/commits/${sha}/status` },
    };
    return { body: Object.assign(combined, body), headers };
  },
} satisfies Routes;
