import type { Approver } from '../../domain/intent/requester.ts';
import { refusalText } from '../../domain/messages/refusals.ts';
import { noWriteAccess } from '../../domain/messages/replies.ts';
import type { Decision } from '../decision.ts';
import { deny, type RequestOrigin, type Ruling } from '../origin.ts';

/** A person's comment, label or click. `key` names the reply, so that it is posted once. */
export type GitHubOrigin = RequestOrigin<Approver> & { key: string };

export function reply({ thread, comment, key }: GitHubOrigin, text: string): Decision {
  return { reports: [{ kind: 'reply', thread, inlineThread: comment?.inlineThread, key, text }] };
}

/** Puts a ruling into GitHub's words: a reply if it refuses, and otherwise a reaction. */
export function answerOnGitHub(origin: GitHubOrigin, { refused, ...decision }: Ruling): Decision {
  if (refused) return { ...decision, ...reply(origin, refusalText(refused)) };
  const { thread, comment } = origin;
  // GitHub has no reactions for the body of a review.
  if (!comment || comment.kind === 'review') return decision;
  // A message gets its thumbs-up when it is delivered.
  const isUnderWay = decision.updates?.some(
    ({ before, after }) => !before || before.messages !== after.messages,
  );
  const reaction = isUnderWay ? 'eyes' : '+1';
  return { ...decision, reports: [{ kind: 'reaction', thread, origin: comment, reaction }] };
}

/** Every attempt is audited, but under one key, in one place, a person is answered only once a thread. */
export function turnAway(origin: GitHubOrigin, attempted: string, intent?: string): Decision {
  const { actor } = origin.by;
  return {
    ...deny(origin, { attempted, intent, reason: 'no write access' }),
    ...reply({ ...origin, comment: undefined, key: `no-access-${actor}` }, noWriteAccess(actor)),
  };
}
