import type { Thread } from '../../../domain/intent/intent.ts';
import { gitOrNo } from '../../../infra/git/git.ts';
import type { PullRequest, RepositoryClient } from '../../../infra/github/github.ts';
import type { Reader } from '../../../infra/markdown-reader/reader.ts';
import type { Context } from '../../../requests/context.ts';
import { isLasting, readPolicy } from '../../../requests/read-policy.ts';
import { fetchControl } from '../../../task/archive/archiver.ts';
import { openSecrets } from '../../secrets/use-cases/open-secrets.ts';
import { homeOf, withSkillRepository } from '../../skills/use-cases/skill-repositories.ts';
import {
  fixtureNameOf,
  type HarvestContext,
  harvest,
  type MergedChange,
  numbersIn,
} from '../fixtures/harvest.ts';

const CLOSES = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d{1,9})\b/i;

/** Makes a fixture of a pull request that was merged, if the policy asks for that. Says what came of it. */
export async function harvestMerge(
  context: Context,
  thread: Thread,
  worker: Pick<HarvestContext, 'dependencyManager' | 'signal'>,
): Promise<string | undefined> {
  const { github, settings, reader } = context;
  const client = github.repository(thread.repository);
  const read = await readPolicy(client, settings);
  if ('problem' in read || !read.policy.skills.harvest) return undefined;
  const { policy } = read;
  const pull = await client.pullRequest(thread.number);
  const { mergeSha, repository, number, headSha } = pull;
  if (!mergeSha || pull.baseBranch !== repository.defaultBranch) return undefined;
  return withSkillRepository(context, homeOf({ thread, repository, policy }), async (control) => {
    const { mirror, branch } = control;
    await mirror.obtain(mergeSha, `refs/heads/${pull.baseBranch}`);
    await mirror.obtain(headSha, `refs/pull/${number}/head`);
    // After a rebase, the merge's parent has part of the answer already.
    const before = await gitOrNo(mirror, ['merge-base', `${mergeSha}^`, headSha]);
    if (!before) return 'it shares no history with its base';
    const change = { before, after: headSha, number, request: () => requestBehind(client, reader, pull) };
    const controlSha = await fetchControl(mirror, branch);
    const opened = await openSecrets(context, thread.repository);
    const result = await harvest(change, { ...worker, ...opened, control, controlSha, policy });
    return 'refusal' in result ? result.refusal : `it is the fixture ${fixtureNameOf(change)}`;
  });
}

/**
 * The issue that it closes, if there is one: a pull request's own words often tell the answer.
 * A description that cannot be read in time counts as empty.
 */
export async function requestBehind(
  client: RepositoryClient,
  reader: Reader,
  pull: PullRequest,
): ReturnType<MergedChange['request']> {
  const own = (await reader.visible(pull.body, pull.author))?.text ?? '';
  const closed = Number(CLOSES.exec(own)?.[1]);
  const issue = closed
    ? await client
        .issue(closed)
        .catch((error: unknown) => (isLasting(error) ? undefined : Promise.reject(error)))
    : undefined;
  const { title, body } = issue ?? pull;
  const text = issue ? ((await reader.visible(body, issue.author))?.text ?? '') : own;
  return { title, text, numbers: numbersIn(`${pull.title} ${own} ${body}`) };
}
