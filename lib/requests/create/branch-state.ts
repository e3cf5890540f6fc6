import type { Failure, Feedback, Material } from '../../domain/context/material.ts';
import type { TaskPayload } from '../../domain/intent/payload.ts';
import { withoutMarkers } from '../../domain/messages/pull/page.ts';
import { failuresOn } from './failures.ts';
import { unresolvedFeedback } from './feedback.ts';
import { readReviews } from './gather-conversation.ts';
import { withoutHandled } from './handled.ts';
import type { Reading } from './linked-issues.ts';

/** What has failed on the subject's branch. For an issue, also what reviewers say on its pull request. */
export async function stateOfBranch(
  reading: Reading,
  { target, headSha, isNewBranch }: Pick<TaskPayload, 'target' | 'headSha' | 'isNewBranch'>,
): Promise<{ failures: Failure[]; feedback: Feedback[] } & Pick<Material, 'pull'>> {
  const { client, commentFilter } = reading;
  if (target.kind === 'pr')
    return {
      failures: await failuresOn(target.aside?.checkedSha ?? headSha, client, commentFilter),
      feedback: [],
    };
  if (isNewBranch || target.aside) return { failures: [], feedback: [] };
  const failures = await failuresOn(headSha, client, commentFilter);
  const pull = await client.findOpenPullRequest(target.headBranch);
  if (!pull) return { failures, feedback: [] };
  const feedback = await unresolvedFeedback(commentFilter, {
    ...(await readReviews(reading, pull.number)),
    ownRuns: [],
  });
  const { unresolved } = await withoutHandled(feedback, commentFilter, () => client.pullCommits(pull.number));
  const onPull = (each: Feedback): Feedback => ({
    ...each,
    pull,
    place: `In #${pull.number}: ${each.place ?? 'A review'}`,
  });
  return { failures, feedback: unresolved.map(onPull), pull: await wordsOfPull(reading, pull.number) };
}

/** Its title and description, which the agent is to keep true. */
async function wordsOfPull({ client, commentFilter }: Reading, number: number): Promise<Material['pull']> {
  const { title, body, author } = await client.pullRequest(number);
  // Anyone who can read a branch can open a pull request from it.
  if (!author || (!author.endsWith('[bot]') && (await client.roleOf(author)) === 'none')) {
    commentFilter.leaveOut(`the description of #${number}, whose author has no write access`);
    return undefined;
  }
  const description = await commentFilter.visible(withoutMarkers(body), author);
  return { number, title: await commentFilter.literal(title), description };
}
