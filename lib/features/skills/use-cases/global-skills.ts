import { repositoryName } from '../../../domain/intent/intent.ts';
import type { GlobalSkills } from '../../../domain/intent/payload.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { copyTrees, resolve } from '../../../infra/git/objects.ts';
import { editTree, folder } from '../../../infra/git/trees.ts';
import type { Repository, RepositoryRef } from '../../../infra/github/github.ts';
import { privacyOf } from '../../../infra/github/privacy.ts';
import type { Context } from '../../../requests/context.ts';
import { readPolicy } from '../../../requests/read-policy.ts';
import { SKILLS } from '../../../task/harness/defaults.ts';
import type { Settings } from '../../../util/settings/settings.ts';
import { withSkillRepository } from './skill-repositories.ts';

export function isGlobalHome({ learning }: Settings, repository: RepositoryRef): boolean {
  const name = repositoryName(repository).toLowerCase();
  return learning.globalHomes.some((home) => `${home.owner}/${home.name}`.toLowerCase() === name);
}

/** The global layer that a repository's agents get. `leftOut` says why they get none, though the owner has one. */
export async function findGlobalSkills(
  { github, settings }: Context,
  own: RepositoryRef,
  described: Repository,
): Promise<{ globalSkills?: GlobalSkills; leftOut?: string }> {
  const home = settings.learning.globalHomes.find(
    ({ owner }) => owner.toLowerCase() === own.owner.toLowerCase(),
  );
  if (!home || isGlobalHome(settings, own)) return {};
  const repository = await github.locate(home.owner, home.name);
  if (!repository)
    return { leftOut: 'the global skills, since the App is not installed on their repository' };
  const client = github.repository(repository);
  const theirs = await client.describe();
  // An agent can repeat whatever it is given.
  if (privacyOf(theirs) > privacyOf(described))
    return { leftOut: 'the global skills, since their repository is more private than this one' };
  const read = await readPolicy(client, settings);
  if ('problem' in read)
    return { leftOut: "the global skills, since their repository's policy is not valid" };
  const { branch } = read.policy.archive;
  const sha = await client.branchHead(branch);
  if (!sha) return { leftOut: 'the global skills, since their repository has no control branch yet' };
  const takesProposals = privacyOf(described) <= privacyOf(theirs);
  return { globalSkills: { repository, cloneUrl: theirs.cloneUrl, branch, sha, takesProposals } };
}

/** Copies the skills, and nothing else of their repository, since an agent can read all of its own mirror. */
export async function importGlobalSkills(
  context: Context,
  global: GlobalSkills | undefined,
  into: Mirror,
): Promise<string | undefined> {
  if (!global) return undefined;
  return withSkillRepository(context, global, async ({ mirror, branch }) => {
    await mirror.obtain(global.sha, `refs/heads/${branch}`);
    const skills = await resolve(mirror, `${global.sha}:${SKILLS}`);
    if (!skills) return undefined;
    await copyTrees(mirror, into, [skills]);
    return editTree(into, undefined, [folder(SKILLS, skills)]);
  });
}
