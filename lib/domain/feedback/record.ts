import { z } from 'zod';
import { Delivery, Observed, type Replies, type ThreadRef, threadUrl } from './reply.ts';

const ThreadRecord = z.object({
  thread: z.number().describe('The id of its first comment, or of a review'),
  path: z.string().nullable().describe('Null for a review'),
  line: z.number().nullable().describe('Where it was when the request was made, or else when it was written'),
  url: z.string(),
});

/** As the archive and the API show them. */
export const RepliesRecord = z.object({
  replies: z.array(
    ThreadRecord.extend({
      reply: z.string().describe("The agent's own words"),
      observed: Observed.describe('What Lathe saw of the change'),
      commit: z.string().nullable(),
      delivery: Delivery,
      refusal: z.string().nullable().describe('What GitHub said'),
    }),
  ),
  unanswered_threads: z.array(ThreadRecord).describe('Of those that the request was about'),
});
export type RepliesRecord = z.infer<typeof RepliesRecord>;

export function repliesRecord(replies: Replies | undefined, subjectUrl: string): RepliesRecord {
  const recordOf = (thread: ThreadRef): z.infer<typeof ThreadRecord> => ({
    thread: thread.id,
    path: thread.path ?? null,
    line: thread.line ?? null,
    url: threadUrl(subjectUrl, thread),
  });
  return {
    replies: (replies?.given ?? []).map(
      ({ thread, text, observed, commit = null, delivery, refusal = null }) => ({
        ...recordOf(thread),
        ...{ reply: text, observed, commit, delivery, refusal },
      }),
    ),
    unanswered_threads: (replies?.unanswered ?? []).map(recordOf),
  };
}
