import { setTimeout as sleep } from 'node:timers/promises';
import { answersIn } from '../../domain/feedback/marker.ts';
import type { Reply } from '../../domain/feedback/reply.ts';
import { type ReplySetting, repliesReviewBody, replyBody } from '../../domain/feedback/reply-text.ts';
import type { DraftReview, Remark, RepositoryClient, ReviewThread } from '../../infra/github/github.ts';
import { FORBIDDEN, hasStatus, NOT_FOUND, UNPROCESSABLE } from '../../infra/github/http/errors.ts';
import type { Redactor } from '../../util/redact/redactor.ts';

/** GitHub takes 80 new comments a minute, and beyond that refuses all of the installation's requests. */
const PACE = { unpaused: 15, pauseMs: 1000 };

type Fate = Pick<Reply, 'delivery' | 'refusal'>;

interface Posting extends ReplySetting {
  client: RepositoryClient;
  redactor: Redactor;
  /** The subject's. */
  number: number;
}

/** Posts a run's replies as one review, each once however often it is called. Gives what became of them. */
export async function postReplies(due: Reply[], posting: Posting): Promise<Reply[]> {
  const { client, redactor } = posting;
  const number = due[0]?.thread.pull?.number ?? posting.number;
  let draft: DraftReview | undefined;
  try {
    // Before anything is read: starting a draft ends that of any other attempt, which can then add nothing.
    draft = await client.startReview(number);
    const { replies, written } = await writeReplies(draft, due, { ...posting, number });
    if (written.length > 0) await draft.submit(await redactor.redact(repliesReviewBody(written, posting)));
    else await draft.discard();
    return replies;
  } catch (error) {
    const refused = await asRefusal(error, redactor);
    // It would be in the way of its author's next review.
    await draft?.discard().catch(() => {});
    // Another run's review may have submitted the draft, with the replies that it had by then.
    const threads = draft ? await client.reviewThreads(number).catch(() => []) : [];
    const fateOf = async (reply: Reply): Promise<Fate> =>
      (await isAmong(threadOf(reply, threads)?.remarks ?? [], reply, posting))
        ? { delivery: 'posted' }
        : refused;
    return Promise.all(due.map(async (reply) => ({ ...reply, ...(await fateOf(reply)) })));
  }
}

/** `written` are those that this draft is to carry. */
async function writeReplies(
  draft: DraftReview,
  due: Reply[],
  posting: Posting,
): Promise<{ replies: Reply[]; written: Reply[] }> {
  const { client, redactor, number } = posting;
  const threads = await client.reviewThreads(number);
  const reviews = due.some(({ thread }) => thread.path === undefined) ? await client.reviews(number) : [];
  const written: Reply[] = [];

  async function write(reply: Reply): Promise<Fate> {
    const isToReview = reply.thread.path === undefined;
    const thread = threadOf(reply, threads);
    if (await isAmong(isToReview ? reviews : (thread?.remarks ?? []), reply, posting))
      return { delivery: 'posted' };
    if (!isToReview) {
      if (!thread || thread.isResolved) return { delivery: thread ? 'resolved' : 'deleted' };
      if (written.length >= PACE.unpaused) await sleep(PACE.pauseMs);
      try {
        await draft.reply(thread, await redactor.redact(replyBody(reply, posting)));
      } catch (error) {
        return asRefusal(error, redactor);
      }
    }
    written.push(reply);
    return { delivery: 'posted' };
  }

  const replies: Reply[] = [];
  for (const reply of due) replies.push({ ...reply, ...(await write(reply)) });
  return { replies, written };
}

function threadOf({ thread }: Reply, threads: ReviewThread[]): ReviewThread | undefined {
  return threads.find(({ remarks }) => remarks[0]?.id === thread.id);
}

/** Throws what is worth another attempt. */
async function asRefusal(error: unknown, redactor: Redactor): Promise<Fate> {
  if (!hasStatus(error, FORBIDDEN, NOT_FOUND, UNPROCESSABLE)) throw error;
  return { delivery: 'refused', refusal: await redactor.redact(error.message) };
}

/** Anyone can write the marker. A writer's is believed, since a local command posts as its user. */
async function isAmong(remarks: Remark[], reply: Reply, { client, runId }: Posting): Promise<boolean> {
  for (const { body, author, authorKind } of remarks) {
    if (!answersIn(body).some((answer) => answer.runId === runId && answer.thread === reply.thread.id))
      continue;
    if (authorKind === 'own') return true;
    if (authorKind === 'person' && author && (await client.roleOf(author)) !== 'none') return true;
  }
  return false;
}
