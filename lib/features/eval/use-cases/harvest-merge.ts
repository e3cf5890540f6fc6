import type { Thread } from '../../../domain/intent/intent.ts';
import { gitOrNo } from '../../../infra/git/git.ts';
import type { PullRequest, RepositoryClient } from '../../../infra/github/github.ts';
import type { Reader } from '../../../infra/markdown-reader/reader.ts';
import type { Context } from '../../../requests/context.ts';
import { isLasting, readPolicy } from '../../../requests/read-policy.ts';
import { fetchControl } from '../../../task/archive/archiver.ts';
import { withSkillRepository } from '../../skills/use-cases/skill-repositories.ts';
import {
  type Field,
  fixtureNameOf,
  harvest,
  isHarvested,
  keepFixture,
  type MergedChange,
  numbersIn,
} from '../harvest.ts';

const CLOSES = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d{1,9})\b/i;

/** Makes a fixture of a pull request that was merged, if the policy asks for that. Says what came of it. */
export async function harvestMerge(
  context: Context,
  thread: Thread,
  place: Pick<Field, 'dependencyManager' | 'signal'>,
): Promise<string | undefined> {
  const client = context.github.repository(thread.repository);
  const read = await readPolicy(client, context.settings);
  if ('problem' in read || !read.policy.skills.harvest) return undefined;
  const { policy } = read;
  const pull = await client.pullRequest(thread.number);
  const { mergeSha, repository, number, headSha } = pull;
  if (!mergeSha || pull.baseBranch !== repository.defaultBranch) return undefined;
  const home = {
    repository: thread.repository,
    cloneUrl: repository.cloneUrl,
    branch: policy.archive.branch,
  };
  return withSkillRepository(context, home, async (skillRepository) => {
    const { mirror } = skillRepository;
    await mirror.obtain(mergeSha, `refs/heads/${pull.baseBranch}`);
    await mirror.obtain(headSha, `refs/pull/${number}/head`);
    // After a rebase, the merge's parent has part of the answer already.
    const before = await gitOrNo(mirror, ['merge-base', `${mergeSha}^`, headSha]);
    if (!before) return 'it shares no history with its base';
    const change = {
      before,
      after: headSha,
      number,
      request: () => requestBehind(client, context.reader, pull),
    };
    const controlSha = await fetchControl(mirror, home.branch);
    if (controlSha && (await isHarvested(mirror, controlSha, change))) return 'it has been harvested before';
    const fixture = await harvest(change, {
      ...place,
      mirror,
      policy,
      controlSha,
      redactor: context.redactor,
    });
    if ('refusal' in fixture) return fixture.refusal;
    await keepFixture(skillRepository, fixtureNameOf(change), fixture.tree);
    return `it is the fixture ${fixtureNameOf(change)}`;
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
