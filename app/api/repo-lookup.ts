import type { z } from 'zod';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import type { ApiContext } from './context.ts';
import type { ByRepo, Repo } from './schemas/repos.ts';

/** Those that have had a request, the latest first, and then the other homes of global skills. */
export async function listRepos({ store, settings }: ApiContext): Promise<Repo[]> {
  const homes = settings.learning.globalHomes.map(({ owner, name }) => `${owner}/${name}`);
  const asked = await store.intentIndex.repositories();
  return [
    ...asked.map(
      ({ name, at }): Repo => ({
        repo: name,
        layer: homes.some((home) => isSame(home, name)) ? 'global' : 'project',
        last_request_at: at.toISOString(),
      }),
    ),
    ...homes
      .filter((home) => !asked.some(({ name }) => isSame(home, name)))
      .map((repo): Repo => ({ repo, layer: 'global', last_request_at: null })),
  ];
}

/** The App may be installed on many more, which a viewer must not be able to read, or make a worker clone. */
export async function requireRepo(
  context: ApiContext,
  { owner, repo }: z.infer<typeof ByRepo>,
): Promise<string> {
  const found = (await listRepos(context)).find((each) => isSame(each.repo, `${owner}/${repo}`));
  if (!found) throw new Refusal('REPO_NOT_FOUND', 'Lathe has had no request on a repository of this name.');
  return found.repo;
}

function isSame(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}
