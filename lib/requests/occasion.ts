import type { Role } from '../github/github.ts';
import type { Thread } from '../intent/intent.ts';
import type { Decision } from './decision.ts';

/** Who asked for something, and where. */
export interface Occasion {
  thread: Thread;
  actor: string;
  role: Role;
  /** Absent for a button. */
  commentId?: number;
  /** Names the reply, so that it is posted once. */
  key: string;
  at: Date;
}

export function reply({ thread, key }: Occasion, text: string): Decision {
  return { reports: [{ kind: 'reply', thread, key, text }] };
}

/** A reply, and an audit entry. */
export function refuse(
  occasion: Occasion,
  denial: { attempted: string; reason: string; intent?: string },
  text: string,
): Decision {
  return {
    ...reply(occasion, text),
    denials: [{ thread: occasion.thread, actor: occasion.actor, ...denial }],
  };
}

export function acknowledge({ thread, commentId }: Occasion, reaction: 'eyes' | '+1'): Decision['reports'] {
  return commentId === undefined ? [] : [{ kind: 'reaction', thread, commentId, reaction }];
}
