import type { Feedback } from '../../domain/context/material.ts';
import { commitStands, covers, fingerprintsOf, type PullCommit } from '../../domain/feedback/handled.ts';
import { threadName } from '../../domain/feedback/reply.ts';
import type { CommentFilter } from './comment-filter.ts';

const NAMED = 5;

/** Leaves out, and names, the feedback that Lathe has answered as it stands. Gives the rest. */
export async function withoutHandled(
  feedback: Feedback[],
  commentFilter: CommentFilter,
  readCommits: () => Promise<PullCommit[]>,
): Promise<{ unresolved: Feedback[]; hasHandled: boolean }> {
  const answered = feedback.flatMap((each) => {
    const answer = each.said
      .flatMap(({ answers = [] }) => answers)
      .findLast(({ thread }) => thread === each.thread);
    return answer && covers(answer, fingerprintsOf(each.said)) ? { each, answer } : [];
  });
  const commits = answered.some(({ answer }) => answer.commit) ? await readCommits() : [];
  const handled = answered
    .filter(({ answer }) => !answer.commit || commitStands(answer, commits))
    .map(({ each }) => each);
  // Lathe's own reply is no reason to hand over a thread whose other comments are left out.
  const unresolved = feedback.filter(
    (each) => !handled.includes(each) && each.said.some(({ answers }) => !answers),
  );
  commentFilter.takeBack(feedback.filter((each) => !unresolved.includes(each)).flatMap(({ said }) => said));
  commentFilter.leaveOut(handled.length > 0 && handledText(handled));
  return { unresolved, hasHandled: handled.length > 0 };
}

function handledText(handled: Feedback[]): string {
  const names = handled.map(({ path, line, said }) =>
    threadName({ path, line, author: said[0]?.author ?? '' }),
  );
  const named = [...names.slice(0, NAMED), ...(names.length > NAMED ? ['and more'] : [])].join(', ');
  return `${handled.length} review thread(s) that Lathe has answered, with no reply since: ${named}`;
}
