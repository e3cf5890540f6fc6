import type { Intent, SubjectIntent } from '../../domain/intent/intent.ts';
import { newsOfMessages } from '../../domain/steering/delivery.ts';
import { undeliveredText } from '../../domain/steering/words.ts';
import type { Report } from '../../infra/queue/jobs.ts';

/** What those who steered by comment are told: a reaction for each delivery, and one reply for all that were missed. */
export function deliveryReports(before: Intent | undefined, after: SubjectIntent): Report[] {
  const { thread, inlineThread } = after.payload;
  const { delivered, missed } = newsOfMessages(before, after);
  const reactions = delivered.flatMap(({ comment }): Report[] =>
    // GitHub has no reactions for the body of a review.
    comment && comment.kind !== 'review'
      ? [{ kind: 'reaction', thread, origin: comment, reaction: '+1' }]
      : [],
  );
  const comments = missed.filter(({ comment }) => comment);
  if (comments.length === 0) return reactions;
  const text = undeliveredText(after, comments);
  return [...reactions, { kind: 'reply', thread, inlineThread, key: `undelivered-${after.id}`, text }];
}
