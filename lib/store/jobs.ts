import { z } from 'zod';
import { STEERING } from '../commands/command.ts';
import { Thread } from '../intent/intent.ts';

const Repository = Thread.shape.repository;

/** What Lathe keeps of a webhook. */
export const GitHubEvent = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('comment'),
    thread: Thread,
    isPullRequest: z.boolean(),
    commentId: z.number(),
    actor: z.string(),
    body: z.string(),
  }),
  z.object({
    kind: z.literal('button'),
    repository: Repository,
    intentId: z.string(),
    actor: z.string(),
    action: z.enum(STEERING),
  }),
  z.object({
    kind: z.literal('suite-rerun'),
    repository: Repository,
    headSha: z.string(),
    actor: z.string(),
  }),
  z.object({ kind: z.literal('pull-changed'), thread: Thread }),
]);
export type GitHubEvent = z.infer<typeof GitHubEvent>;

/** Something that Lathe owes to a thread on GitHub. */
export const Report = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('status'), intentId: z.string() }),
  z.object({ kind: z.literal('reply'), thread: Thread, key: z.string(), text: z.string() }),
  z.object({
    kind: z.literal('reaction'),
    thread: Thread,
    commentId: z.number(),
    reaction: z.enum(['eyes', '+1']),
  }),
]);
export type Report = z.infer<typeof Report>;

const OfIntent = z.object({ intentId: z.string() });

export interface Jobs {
  events: GitHubEvent;
  prepare: z.infer<typeof OfIntent>;
  runs: z.infer<typeof OfIntent>;
  reports: Report;
}

export type QueueName = keyof Jobs;

export const JOBS: { [Queue in QueueName]: z.ZodType<Jobs[Queue]> } = {
  events: GitHubEvent,
  prepare: OfIntent,
  runs: OfIntent,
  reports: Report,
};

/** The jobs of one lane are done one at a time, in order. */
export type OwedJob = { [Queue in QueueName]: { queue: Queue; lane: string; job: Jobs[Queue] } }[QueueName];
