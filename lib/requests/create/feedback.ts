import type { Feedback, Said } from '../../domain/context/material.ts';
import { answersIn } from '../../domain/feedback/marker.ts';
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
  for (const review of changeRequests(reviews))
    feedback.push(await reviewFeedback(commentFilter, review, reviews));
  for (const { id, author = '', authorKind, body } of reviews) {
    if (authorKind !== 'own' || !ownRuns.includes(recordIn(body)?.runId ?? '')) continue;
    for (const finding of findingsIn(body))
      feedback.push({ said: [{ id, author, text: await commentFilter.visible(finding, author) }] });
  }
  const open = threads.filter(({ isResolved }) => !isResolved);
  commentFilter.leaveOut(
    open.length < threads.length && `${threads.length - open.length} review thread(s) that are resolved`,
  );
  for (const thread of open)
    feedback.push(await feedbackAt(thread, await commentFilter.keep(thread.remarks), commentFilter));
  return feedback.filter(({ said }) => said.length > 0);
}

export function changeRequests(reviews: Review[]): Review[] {
  return standingReviews(reviews).filter(({ state, body }) => state === 'changes_requested' && body);
}

/** A review's text, with Lathe's replies to it, which are in later reviews. */
export async function reviewFeedback(
  commentFilter: CommentFilter,
  review: Review,
  reviews: Review[],
  { isPointedAt = false } = {},
): Promise<Feedback> {
  const said = await commentFilter.keep([review], { authors: [], pointedAt: isPointedAt ? [review.id] : [] });
  const replies = reviews.filter(({ body }) => answersIn(body).some(({ thread }) => thread === review.id));
  if (said.length > 0) said.push(...(await commentFilter.keep(replies, { authors: [] })));
  return { thread: review.id, place: 'A review', said };
}

/** A thread that the request points at, with the words of whoever began it, and the replies that are linked to. */
export async function pointedFeedback(
  commentFilter: CommentFilter,
  thread: ReviewThread,
  { subjectAuthor, linkedIds }: { subjectAuthor: string | undefined; linkedIds: number[] },
): Promise<Feedback> {
  const [first] = thread.remarks;
  const guests = { authors: [subjectAuthor, first?.author], pointedAt: [first?.id ?? 0, ...linkedIds] };
  return feedbackAt(thread, await commentFilter.keep(thread.remarks, guests), commentFilter);
}

async function feedbackAt(
  thread: ReviewThread,
  said: Said[],
  commentFilter: CommentFilter,
): Promise<Feedback> {
  const { startLine, line, isOutdated } = thread;
  const lines = line && (startLine && startLine !== line ? `, lines ${startLine}-${line}` : `, line ${line}`);
  const path = await commentFilter.literal(thread.path);
  return {
    thread: thread.remarks[0]?.id,
    path,
    line: line ?? thread.originalLine,
    place: `${oneLine(path)}${lines || ''}${isOutdated ? ' (the code has changed since)' : ''}`,
    hunk: await commentFilter.literal(thread.diffHunk),
    said,
  };
}
