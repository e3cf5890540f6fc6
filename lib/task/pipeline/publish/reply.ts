import { isDue, judgeReplies } from '../../../domain/feedback/judge-replies.ts';
import type { Replies, Reply } from '../../../domain/feedback/reply.ts';
import type { Outcome } from '../../../domain/outcome/outcome.ts';
import { changedPaths } from '../../../infra/git/diff.ts';
import { pathText } from '../../../infra/git/paths.ts';
import { takesReplies } from '../produce/replies.ts';
import { recall, save, type Work } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';

/** Answers the review threads, now that it is known what became of the patch. Safe to repeat. */
export async function replyToThreads(
  task: Task,
  work: Work,
  outcome: Outcome,
  ports: TaskPorts,
): Promise<Replies | undefined> {
  if (!takesReplies(task)) return undefined;
  const done = await recall(ports.journal, 'replies');
  if (done) return done;
  const edits = work.change && outcome.kind === 'pushed' ? await changedPaths(ports.mirror, work.change) : [];
  const { given, unanswered } = judgeReplies({
    threads: task.threads ?? [],
    replies: work.replies ?? [],
    summary: work.agentSummary,
    outcome,
    edited: edits.map(({ path }) => pathText(path)),
    dropped: work.dropped.first.map(({ path }) => path),
  });
  const due = given.filter((reply) => isDue(reply, outcome));
  const sent = due.length > 0 ? await send(due, work, outcome, ports) : [];
  const latest = (reply: Reply): Reply => sent.find(({ thread }) => thread.id === reply.thread.id) ?? reply;
  const replies = { given: given.map(latest), unanswered };
  await save(ports.journal, 'replies', replies);
  return replies;
}

/** A reply that cannot be posted costs the run nothing else. */
async function send(due: Reply[], work: Work, outcome: Outcome, ports: TaskPorts): Promise<Reply[]> {
  try {
    return (await ports.destination.reply?.(due, { ...work, outcome })) ?? [];
  } catch (error) {
    if (!ports.givesUpOn(error, 'publish')) throw error;
    const refusal = await ports.redactor.redact((error as Error).message);
    return due.map((reply) => ({ ...reply, delivery: 'refused', refusal }));
  }
}
