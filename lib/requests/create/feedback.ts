import type { Feedback } from '../../domain/messages/input.ts';
import { findingsIn, recordIn } from '../../domain/messages/review.ts';
import { oneLine } from '../../domain/messages/text/markdown.ts';
import type { Review, ReviewThread } from '../../infra/github/github.ts';
import type { CommentFilter } from './comment-filter.ts';

/** Each person's last review that approves or asks for changes, unless it was dismissed. */
export function standingReviews(reviews: Review[]): Review[] {
  const latest = new Map(
    reviews.filter(({ state }) => state !== 'commented').map((review) => [review.author, review]),
  );
  return [...latest.values()].filter(({ state }) => state !== 'dismissed');
}

/** `ownRuns` name those of Lathe's reviews that nothing has been done about. */
export async function unresolvedFeedback(
  commentFilter: CommentFilter,
  { threads, reviews, ownRuns }: { threads: ReviewThread[]; reviews: Review[]; ownRuns: string[] },
): Promise<Feedback[]> {
  const feedback: Feedback[] = [];
  for (const review of standingReviews(reviews).filter(({ state }) => state === 'changes_requested')) {
    feedback.push({ said: await commentFilter.keep([review]) });
  }
  for (const { id, author = '', authorKind, body } of reviews) {
    if (authorKind !== 'own' || !ownRuns.includes(recordIn(body)?.runId ?? '')) continue;
    for (const finding of findingsIn(body))
      feedback.push({ said: [{ id, author, text: await commentFilter.visible(finding, author) }] });
  }
  for (const thread of threads.filter(({ isResolved }) => !isResolved))
    feedback.push(await feedbackIn(thread, commentFilter));
  return feedback.filter(({ said }) => said.length > 0);
}

export async function feedbackIn(thread: ReviewThread, commentFilter: CommentFilter): Promise<Feedback> {
  const { path, startLine, line, isOutdated } = thread;
  const lines = line && (startLine && startLine !== line ? `, lines ${startLine}-${line}` : `, line ${line}`);
  return {
    thread: thread.remarks[0]?.id,
    place: `${oneLine(await commentFilter.literal(path))}${lines || ''}${isOutdated ? ' (the code has changed since)' : ''}`,
    hunk: await commentFilter.literal(thread.diffHunk),
    said: await commentFilter.keep(thread.remarks),
  };
}
