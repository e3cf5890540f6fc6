import { z } from 'zod';
import { cut } from '../messages/text/markdown.ts';

export const PATH_BYTES = 150;

/** A review thread, by the id of its first comment. With no `path` it is the text of a review, by the review's id. */
export const ThreadRef = z.object({
  id: z.number(),
  path: z.string().optional(),
  line: z.number().optional(),
  author: z.string(),
  /** For a request on an issue: the pull request of its branch, which the thread is in. */
  pull: z.object({ number: z.number(), htmlUrl: z.string() }).optional(),
});
export type ThreadRef = z.infer<typeof ThreadRef>;

/** A thread that the agent is given, and may answer. */
export const GivenThread = ThreadRef.extend({
  /** A fingerprint of each comment that is given. */
  seen: z.array(z.string()),
  /** Set if the request is about it. `here` is the thread that the request was written in. */
  asked: z.enum(['here', 'elsewhere']).optional(),
});
export type GivenThread = z.infer<typeof GivenThread>;

/** The agent's answer to a thread, as that read when the agent was given it. */
export const AgentReply = z.object({
  thread: GivenThread,
  text: z.string(),
  /** Whether the agent says that its edits deal with the thread. A `command` runner need not say. */
  changed: z.boolean().optional(),
});
export type AgentReply = z.infer<typeof AgentReply>;

/** What Lathe saw of the change that a reply speaks of. `pushed-elsewhere` has no edit to the thread's file. */
export const Observed = z.enum(['pushed', 'pushed-elsewhere', 'already-applied', 'unchanged', 'not-pushed']);
export type Observed = z.infer<typeof Observed>;

/** `in-status` is for the thread that the run's status comment is in. */
export const Delivery = z.enum(['posted', 'in-status', 'unsent', 'resolved', 'deleted', 'refused']);
export type Delivery = z.infer<typeof Delivery>;

/** An agent's reply, and what became of it. */
export const Reply = AgentReply.omit({ changed: true }).extend({
  observed: Observed,
  /** Only one that Lathe saw on the branch. */
  commit: z.string().optional(),
  delivery: Delivery,
  /** With `refused`: what GitHub said. */
  refusal: z.string().optional(),
});
export type Reply = z.infer<typeof Reply>;

/** What a run did about the threads that it was given. `unanswered` are those that the request was about. */
export const Replies = z.object({ given: z.array(Reply), unanswered: z.array(ThreadRef) });
export type Replies = z.infer<typeof Replies>;

/** As plain text. One file often has several threads, so the line is part of it. */
export function threadName({ path, line, author }: Pick<ThreadRef, 'path' | 'line' | 'author'>): string {
  if (path === undefined) return `${author}'s review`;
  return `${cut(path, PATH_BYTES)}${line ? `:${line}` : ''}`;
}

export function threadUrl(subjectUrl: string, { id, path, pull }: ThreadRef): string {
  return `${pull?.htmlUrl ?? subjectUrl}#${path === undefined ? 'pullrequestreview-' : 'discussion_r'}${id}`;
}
