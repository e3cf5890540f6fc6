import type { Feedback } from '../../domain/context/material.ts';
import { isIn, issueLabel, type Reference } from '../../domain/context/references.ts';
import { GitHubError, type Remark, type Review, type ReviewThread } from '../../infra/github/github.ts';
import { pointedFeedback, reviewFeedback } from './feedback.ts';
import type { Reading } from './linked-issues.ts';

/** Other pull requests whose reviews are read. Each costs up to four requests to GitHub. */
const MAX_OTHER_PULLS = 3;

/** All that was said on one pull request or issue. */
export interface Conversation {
  number: number;
  author?: string;
  remarks: Remark[];
  reviews: Review[];
  threads: ReviewThread[];
}

/** The comments, reviews and threads that the links lead to, and the conversation without them. */
export async function linkedRemarks(
  { client, commentFilter }: Reading,
  conversation: Conversation,
  references: Reference[],
): Promise<{ linked: Feedback[]; rest: Conversation }> {
  const { number, author: subjectAuthor, remarks, reviews, threads } = conversation;
  const idsOf = (kind: string): number[] =>
    references.flatMap(({ remark }) => (remark?.kind === kind ? remark.id : []));
  const comments = remarks.filter(({ id }) => idsOf('conversation').includes(id));
  const bodies = reviews.filter(({ id }) => idsOf('review').includes(id));
  const contents = bodies.length > 0 ? await client.reviewContents(number) : [];
  // A link to a review stands for its inline comments too.
  const linkedIds = [
    ...idsOf('inline'),
    ...contents.flatMap(({ id, commentIds }) => (idsOf('review').includes(id) ? commentIds : [])),
  ];
  const inline = threads.filter((thread) => thread.remarks.some(({ id }) => linkedIds.includes(id)));

  const linked: Feedback[] = [];
  for (const comment of comments) {
    const said = await commentFilter.keep([comment], { authors: [], pointedAt: [comment.id] });
    linked.push({ place: 'A comment', said });
  }
  for (const review of bodies) {
    const editedAt = contents.find(({ id }) => id === review.id)?.editedAt;
    const dated = editedAt ? { ...review, updatedAt: editedAt, isEdited: true } : review;
    linked.push(await reviewFeedback(commentFilter, dated, reviews, { isPointedAt: true }));
  }
  for (const thread of inline)
    linked.push(await pointedFeedback(commentFilter, thread, { subjectAuthor, linkedIds }));

  const found = [...comments, ...bodies, ...inline.flatMap((thread) => thread.remarks)].map(({ id }) => id);
  const gone = new Set(
    references.flatMap(({ remark }) => (remark && !found.includes(remark.id) ? remark.id : [])),
  );
  commentFilter.leaveOut(gone.size > 0 && `${gone.size} linked comment(s) that #${number} does not have`);
  const rest = {
    ...conversation,
    remarks: remarks.filter((remark) => !comments.includes(remark)),
    // It still overrules its author's earlier reviews.
    reviews: reviews.map((review) => (bodies.includes(review) ? { ...review, body: '' } : review)),
    threads: threads.filter((thread) => !inline.includes(thread)),
  };
  return { linked: linked.filter(({ said }) => said.length > 0), rest };
}

/** The reviews and threads of other pull requests that the request links to. */
export async function reviewsElsewhere(reading: Reading, references: Reference[]): Promise<Feedback[]> {
  const { client, commentFilter, home } = reading;
  const links = references.filter(({ remark }) => remark && remark.kind !== 'conversation');
  const numbers = [...new Set(links.filter((link) => isIn(link, home)).map(({ number }) => number))];
  const feedback: Feedback[] = [];
  const followed: Reference[] = [];
  for (const number of numbers.slice(0, MAX_OTHER_PULLS)) {
    const reviews = await client.reviews(number).catch(noneIfAbsent);
    if (!reviews) continue;
    const conversation = { number, remarks: [], reviews, threads: await client.reviewThreads(number) };
    const there = links.filter((link) => isIn(link, home) && link.number === number);
    const { linked } = await linkedRemarks(reading, conversation, there);
    feedback.push(...asElsewhere(linked, number));
    followed.push(...there);
  }
  const others = new Set(
    links.filter((link) => !followed.includes(link)).map((link) => issueLabel(link, home)),
  );
  commentFilter.leaveOut(others.size > 0 && `the linked review comments in ${[...others].join(', ')}`);
  return feedback;
}

/** Another pull request's feedback has no ids, since the agent cannot answer there. */
function asElsewhere(feedback: Feedback[], number: number): Feedback[] {
  return feedback.map(({ hunk, said, place = 'A review' }) => ({
    hunk,
    said,
    place: `In #${number}: ${place}`,
  }));
}

function noneIfAbsent(error: unknown): undefined {
  if (error instanceof GitHubError && error.status === 404) return undefined;
  throw error;
}
