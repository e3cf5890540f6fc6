import type { Material } from '../../domain/context/material.ts';
import { isIn, type Reference } from '../../domain/context/references.ts';
import { isOfReplies } from '../../domain/feedback/marker.ts';
import type { Remark } from '../../infra/github/github.ts';
import { changeRequests, pointedFeedback, unresolvedFeedback } from './feedback.ts';
import { withoutHandled } from './handled.ts';
import type { Reading } from './linked-issues.ts';
import { type Conversation, linkedRemarks } from './linked-remarks.ts';

const NEWEST_COMMENTS = 100;
const NEWEST_THREADS = 200;

interface Asking {
  /** The comment that holds the command. */
  own?: Remark;
  inlineThread?: number;
  /** All that the request refers to, here or elsewhere. */
  references: Reference[];
  /** Those of Lathe's reviews that nothing has been done about. */
  ownRuns: string[];
}

type Sorted = Pick<Material, 'here' | 'linked' | 'unresolved' | 'discussion'> & {
  /** The command is a reply, and what it replies to cannot be given. */
  lacksThread: boolean;
  /** Some feedback is left out, since Lathe has answered it. */
  hasHandled: boolean;
};

export async function readConversation(
  reading: Reading,
  number: number,
  isPullRequest: boolean,
): Promise<Conversation> {
  const remarks = await reading.client.remarks(number);
  return {
    number,
    remarks,
    ...(isPullRequest ? await readReviews(reading, number) : { reviews: [], threads: [] }),
  };
}

/** Each comment that is kept is parsed, so there are only so many. */
export async function readReviews(
  { client, commentFilter }: Reading,
  number: number,
): Promise<Pick<Conversation, 'reviews' | 'threads'>> {
  const reviews = await client.reviews(number);
  const all = await client.reviewThreads(number);
  const surplus = new Set(all.filter(({ isResolved }) => !isResolved).slice(0, -NEWEST_THREADS));
  const threads = all.filter((thread) => !surplus.has(thread));
  const long = threads.filter(({ remarks }) => remarks.length > NEWEST_COMMENTS);
  commentFilter.leaveOut(
    surplus.size > 0 && `the ${surplus.size} oldest unresolved review thread(s)`,
    long.length > 0 && `the oldest replies in ${long.length} thread(s) of over ${NEWEST_COMMENTS} comments`,
  );
  const isKept = (_: Remark, at: number, { length }: Remark[]): boolean =>
    at === 0 || at > length - NEWEST_COMMENTS;
  return {
    reviews,
    threads: threads.map((thread) => ({ ...thread, remarks: thread.remarks.filter(isKept) })),
  };
}

/** Gives each comment one place: the nearest to the request that it has a claim to. */
export async function sortConversation(
  reading: Reading,
  conversation: Conversation,
  { own, inlineThread, references, ownRuns }: Asking,
): Promise<Sorted> {
  const { client, commentFilter, home } = reading;
  const thread = conversation.threads.find(({ remarks }) => remarks[0]?.id === inlineThread);
  const links = references.filter((link) => isIn(link, home) && link.number === conversation.number);
  const linkedIds = links.flatMap(({ remark }) => (remark?.kind === 'inline' ? remark.id : []));
  const here =
    thread &&
    (await pointedFeedback(commentFilter, thread, { subjectAuthor: conversation.author, linkedIds }));
  const { linked, rest } = await linkedRemarks(
    reading,
    { ...conversation, threads: conversation.threads.filter((other) => other !== thread) },
    links.filter(({ remark }) => !thread?.remarks.some(({ id }) => id === remark?.id)),
  );
  // The command's own comment is in the request already, unless something stands before the command.
  const others = withoutComment(rest, own && (await commentFilter.openingOf(own)) ? own : undefined);
  const feedback = await unresolvedFeedback(commentFilter, { ...others, ownRuns });
  const first = thread?.remarks[0];
  const isBeheaded = first && !(await commentFilter.isMereCommand(first)) && here?.said[0]?.id !== first.id;
  return {
    here: here?.said[0] && here,
    linked,
    ...(await withoutHandled(feedback, commentFilter, () => client.pullCommits(conversation.number))),
    discussion: await discussionOf(others, reading),
    lacksThread: inlineThread !== undefined && Boolean(!here?.said[0] || isBeheaded),
  };
}

function withoutComment(conversation: Conversation, own: Remark | undefined): Conversation {
  return {
    ...conversation,
    remarks: conversation.remarks.filter((remark) => remark !== own),
    reviews: conversation.reviews.map((review) => (review === own ? { ...review, body: '' } : review)),
  };
}

/** The comments, and what was said in reviews. REST does not tell when a review was edited, so a guest's stays out. */
async function discussionOf(
  { author, remarks, reviews }: Conversation,
  { commentFilter }: Reading,
): Promise<Material['discussion']> {
  const standing = changeRequests(reviews);
  const asides = reviews.filter(
    (review) =>
      review.body && review.authorKind !== 'own' && !isOfReplies(review.body) && !standing.includes(review),
  );
  const dismissed = asides.filter(({ state }) => state === 'dismissed');
  const all = [...remarks, ...asides.filter((review) => !dismissed.includes(review))]
    .filter(({ authorKind }) => authorKind !== 'own')
    .sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
  commentFilter.leaveOut(
    dismissed.length > 0 && `${dismissed.length} review(s) that were dismissed`,
    all.length > NEWEST_COMMENTS && `the ${all.length - NEWEST_COMMENTS} oldest comment(s)`,
  );
  const discussion: Material['discussion'] = [];
  for (const remark of all.slice(-NEWEST_COMMENTS))
    discussion.push(
      ...(await commentFilter.keep([remark], { authors: remarks.includes(remark) ? [author] : [] })),
    );
  return discussion;
}
