import type { Denial } from '../domain/intent/audit.ts';
import type { Declined } from '../domain/intent/declined.ts';
import type { CommentRef, Thread } from '../domain/intent/intent.ts';
import type { Requester } from '../domain/intent/requester.ts';
import type { RefusedControl } from '../domain/messages/refusals.ts';
import type { Decision } from './decision.ts';

/** Who asked for something, where and when. */
export interface RequestOrigin<Who extends Requester = Requester> {
  by: Who;
  thread: Thread;
  isPullRequest: boolean;
  /** Absent for a button or a label. */
  comment?: CommentRef;
  /** GitHub's time of the request, and the subject's text then. A button's webhook tells neither. */
  seen?: { at: string; subjectDigest: string };
  /** GitHub's time of this very comment or label. `seen` may be an earlier request's. */
  writtenAt?: string;
  at: Date;
}

/** A decision that has no words yet. GitHub and the API each answer it in their own way. */
export interface Ruling extends Pick<Decision, 'updates' | 'denials'> {
  refused?: Declined | RefusedControl;
}

/** An audit entry, and nothing else. */
export function deny(
  { thread, by }: Pick<RequestOrigin, 'thread' | 'by'>,
  denial: Pick<Denial, 'attempted' | 'reason' | 'intent'>,
): Pick<Decision, 'denials'> {
  return { denials: [{ thread, actor: by.actor, onBehalfOf: by.onBehalfOf, ...denial }] };
}
