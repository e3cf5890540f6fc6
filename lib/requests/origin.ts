import type { Acting } from '../domain/intent/callers.ts';
import type { Thread } from '../domain/intent/intent.ts';
import type { Role } from '../infra/github/github.ts';
import type { CommentRef } from '../infra/queue/jobs.ts';
import type { Decision } from './decision.ts';

/** Who asked for something, and where. */
export interface RequestOrigin extends Acting {
  thread: Thread;
  isPullRequest: boolean;
  role: Role;
  /** Absent for a button or a label. */
  comment?: CommentRef;
  /** GitHub's time of the request, and the subject's text then. A button's webhook tells neither. */
  seen?: { at: string; subjectDigest: string };
  /** GitHub's time of this very comment or label. `seen` may be an earlier request's. */
  writtenAt?: string;
  /** Names the reply, so that it is posted once. */
  key: string;
  at: Date;
}

export function reply({ thread, comment, key }: RequestOrigin, text: string): Decision {
  return { reports: [{ kind: 'reply', thread, inlineThread: comment?.inlineThread, key, text }] };
}

/** A reply, and an audit entry. */
export function refuse(
  origin: RequestOrigin,
  denial: { attempted: string; reason: string; intent?: string },
  text: string,
): Decision {
  return {
    ...reply(origin, text),
    denials: [{ thread: origin.thread, actor: origin.actor, onBehalfOf: origin.onBehalfOf, ...denial }],
  };
}

/** GitHub has no reactions for the body of a review. */
export function acknowledge(
  { thread, comment }: RequestOrigin,
  reaction: 'eyes' | '+1',
): Decision['reports'] {
  return comment && comment.kind !== 'review'
    ? [{ kind: 'reaction', thread, origin: comment, reaction }]
    : [];
}
