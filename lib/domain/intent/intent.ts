import { z } from 'zod';
import { RunReport } from '../outcome/report.ts';
import { Message } from '../steering/message.ts';
import { Classification } from './classification.ts';
import { type FleetPayload, Payload, type SubjectPayload, type TaskPayload, type Thread } from './payload.ts';
import { STATES } from './states.ts';

export { Flags, type TaskPayload, Thread } from './payload.ts';

/** The actor of whatever Lathe does by itself. No GitHub login can have this form. */
export const LATHE = 'system:lathe';

/** One change of state in an Intent's log. */
export const Transition = z.object({
  from: z.enum(STATES).nullable(),
  to: z.enum(STATES),
  timestamp: z.iso.datetime(),
  actor: z.string(),
  /** Whom a token's holder said that it acted for. Nothing is allowed by it. */
  onBehalfOf: z.string().optional(),
  isFromDashboard: z.boolean().optional(),
  reason: z.string(),
  /** A token's holder chose to have the reason shown on GitHub. */
  isReasonPublic: z.boolean().optional(),
});
export type Transition = z.infer<typeof Transition>;

/** The comment or review that holds a command. An inline comment's thread is named by its first comment. */
export const CommentRef = z.object({
  kind: z.enum(['conversation', 'inline', 'review']),
  id: z.number(),
  inlineThread: z.number().optional(),
});
export type CommentRef = z.infer<typeof CommentRef>;

/** What a run led to on GitHub, beyond its commit. */
export const FollowUp = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('pull-request'),
    number: z.number(),
    url: z.string(),
    /** What people should know of it, and the agent's words that it did not put there. */
    notes: z.array(z.string()).optional(),
    proposed: z.string().optional(),
  }),
  // A branch's pull request could not be looked up, so it was not brought up to date.
  z.object({ kind: z.literal('not-updated'), notes: z.array(z.string()) }),
  // `repeats` were left out, since an earlier review made them.
  z.object({ kind: z.literal('review'), url: z.string(), posted: z.number(), repeats: z.number() }),
  z.object({ kind: z.literal('refused'), reason: z.string() }),
]);
export type FollowUp = z.infer<typeof FollowUp>;

export const Run = z.object({
  id: z.string(),
  /** The run's segment, from 1. A run that paused goes on in a new one, with an answer or an approved patch. */
  leg: z.number(),
  answer: z.string().optional(),
  /** Where this segment runs, or ran. */
  sprite: z.string().optional(),
  /** The publish Intent for the patch that this run holds, or is pushing. */
  gateId: z.string().optional(),
  /** Set once the agent's last turn in this segment is over. No message is taken after that. */
  isInboxClosed: z.boolean().optional(),
  /** Set just before the push, which a cancel can then no longer stop. */
  isPublishing: z.boolean(),
  report: RunReport.optional(),
  /** The run's follow-up. */
  sequel: FollowUp.optional(),
});
export type Run = z.infer<typeof Run>;

export const SentMessage = Message.extend({
  ...Transition.pick({ onBehalfOf: true, isFromDashboard: true }).shape,
  comment: CommentRef.optional(),
  /** It was sent to the request that this one retries. */
  isInherited: z.boolean().optional(),
});
export type SentMessage = z.infer<typeof SentMessage>;

export const Intent = z.object({
  id: z.string(),
  /** How often it has been stored. */
  revision: z.number(),
  state: z.enum(STATES),
  requester: z.string(),
  classification: Classification,
  payload: Payload,
  log: z.array(Transition),
  /** Such an approval holds only as long as the review stands. */
  isApprovedByReview: z.boolean().optional(),
  run: Run.optional(),
  /** For a task's agent, oldest first. */
  messages: z.array(SentMessage).optional(),
  /** For a request to publish: the commit that it led to. */
  pushedAs: z.string().optional(),
  retriedAs: z.string().optional(),
  /** What came of an Intent that has no run. */
  result: z.object({ output: z.unknown().optional(), error: z.string().optional() }).optional(),
});
export type Intent = z.infer<typeof Intent>;

type IntentOf<P> = Omit<Intent, 'payload'> & { payload: P };

/** A task, or the request to publish its patch. */
export type SubjectIntent = IntentOf<SubjectPayload>;
export type TaskIntent = IntentOf<TaskPayload>;
export type FleetIntent = IntentOf<FleetPayload>;

export function hasSubject(intent: Intent): intent is SubjectIntent {
  return 'thread' in intent.payload;
}

export function isOperation(intent: Intent): intent is FleetIntent {
  return intent.payload.type === 'fleet';
}

export function isTask(intent: Intent): intent is TaskIntent {
  return intent.payload.type === 'task';
}

/** The task that an Intent is, or whose patch it is about. */
export function taskIdOf({ id, payload }: Intent): string {
  return payload.type === 'publish' ? payload.taskId : id;
}

export function subjectOf({ payload }: { payload: Pick<SubjectPayload, 'target' | 'thread'> }): string {
  return `${payload.target.kind}-${payload.thread.slug ?? payload.thread.number}`;
}

/** Names a thread for good: a repository keeps its id when it is renamed. */
export function threadKey({ repository, number, slug }: Thread): string {
  return `${repository.id}-${slug ?? number}`;
}

/** As in `owner/name`. */
export function repositoryName({ owner, name }: Thread['repository']): string {
  return `${owner}/${name}`;
}
